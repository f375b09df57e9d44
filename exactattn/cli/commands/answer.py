"""`exactattn answer`."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from exactattn.cli import black_box, recovering
from exactattn.cli.options import Json, Progress
from exactattn.cli.output import emit
from exactattn.errors import InputError


def command(
    queries: Annotated[Path, Argument(help="The file that `exactattn schedule` wrote.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the answers.")],
    model: Annotated[Path | None, Argument(help="The model file that answers.")] = None,
    oracle: black_box.Function = None,
    progress: Progress = None,
    as_json: Json = False,
) -> None:
    """Answer a file of queries from a model or a function.

    It writes one number on each line, at the precision that the file asks for.
    """
    from exactattn._progress import progress_bar
    from exactattn.files.query_files import read_queries, write_answers
    from exactattn.recovery.answers import read_answer

    black_box.check_one_source(model, oracle)
    file = read_queries(queries)
    problem = file.plan()._problem
    if model is None:
        box = black_box.user_oracle(str(oracle))
    else:
        box = recovering.load_attention(model).oracle(problem.precision)
        if box.base != problem.base:
            raise InputError(f"{model} has base {box.base}, but the queries are for base {problem.base}")

    def answers() -> Iterator[Any]:
        with progress_bar(len(file.lines), "answering", unit="queries", show=progress) as bar:
            for number, tokens in enumerate(file, 1):
                # Once written as text, a float could pass for a longer number.
                yield read_answer(box(tokens), problem, number)
                bar.update()

    with redirect_stdout(sys.stderr):
        write_answers(output, answers(), problem.precision)
    emit(
        {"output": output, "answers": box.queries},
        f"{output} holds {box.queries:,} answers.",
        as_json=as_json,
    )
