"""`exactattn entropy`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from exactattn.cli.options import Json, Plot, Progress, Seed
from exactattn.cli.output import aligned, emit
from exactattn.cli.plotting import plot_to
from exactattn.errors import InputError

if TYPE_CHECKING:
    from exactattn.attention_entropy.contrasts import Contrast, Entropies

_LEGEND = """\
A head's entropy is the min or the mean of its rows. Intervals are 95% bootstrap estimates over problems;
↓ and ↑ count the heads whose own interval lies below or above 0, uncorrected for their number."""
_CONTROLS = """\
all rows:   the short answer against the whole solution, which has more rows
first rows: against as many rows at the solution's start (the same positions)
last rows:  against as many rows at its end (the same words)
shuffled:   the solution with its tokens shuffled, against the solution"""


def command(
    model: Annotated[
        str,
        Argument(
            help="A causal model's name or folder; saved arrays (.npz or a folder); or one array (.npy)."
        ),
    ] = "distilbert/distilgpt2",
    other: Annotated[str | None, Argument(help="A second model, or its arrays, to compare.")] = None,
    problems: Annotated[int, Option(help="How many problems to run a model on.")] = 32,
    precision: Annotated[
        str | None,
        Option(metavar="FORMAT", help="The format that saved arrays were computed in: bfloat16, ..."),
    ] = None,
    causal: Annotated[bool, Option("--causal/--no-causal", help="Whether one array is causal.")] = True,
    seed: Seed = 0,
    plot: Plot = None,
    progress: Progress = None,
    as_json: Json = False,
) -> None:
    """Measure attention entropy with and without worked solutions.

    Runs a language model on generated arithmetic problems, with controls for length. For one .npy array of
    attention weights, it encloses each head's entropy instead.
    """
    from exactattn.attention_entropy.contrasts import compare_conditions, compare_models

    if model.lower().endswith(".npy"):
        if other is not None or plot:
            raise InputError("one .npy array is measured alone, without a second model or --plot")
        _one_array(Path(model), precision, causal, as_json)
        return
    if not causal:
        raise InputError("--no-causal is for one .npy array; the study is of causal language models")
    names = [model] if other is None else [model, other]
    measured = [_entropies(name, problems, precision, seed, progress) for name in names]
    within = [compare_conditions(entropies, seed=seed) for entropies in measured]
    between = compare_models(*measured, seed=seed) if other else []
    document = {
        "problems": len(measured[0].rows),
        "seed": seed,
        "models": [
            {"name": name, "contrasts": list(map(_record, found))} for name, found in zip(names, within)
        ],
        "comparison": list(map(_record, between)) or None,
    }
    sections = [(f"{name}: effect of the solution", found) for name, found in zip(names, within)]
    sections += [(f"From {model} to {other}", between)] if between else []
    tables = [f"{title}, on {document['problems']} problems\n\n{_table(found)}" for title, found in sections]
    emit(document, "\n\n".join([*tables, _CONTROLS, _LEGEND]), as_json=as_json)
    if plot:
        _draw(sections, plot)


def _entropies(
    name: str, problems: int, precision: str | None, seed: int, progress: bool | None
) -> Entropies:
    from exactattn.attention_entropy.language_model import LanguageModel
    from exactattn.attention_entropy.saved_attention import holds_arrays, read_entropies
    from exactattn.files.sources import as_path
    from exactattn.studies.word_problems import measure, word_problems

    if holds_arrays(as_path(name)):
        return read_entropies(as_path(name), precision=precision)
    chosen = word_problems(problems, seed=seed)
    model = LanguageModel(name)
    return measure(chosen, model.encode, model.attention, seed=seed, causal=model.causal, progress=progress)


def _record(contrast: Contrast) -> dict[str, Any]:
    by_head = None if contrast.by_head is None else contrast.by_head._asdict()
    return vars(contrast) | {"change": contrast.change._asdict(), "by_head": by_head}


def _table(contrasts: list[Contrast]) -> str:
    rows = [["contrast", "of rows", "before", "after", "change", "interval", "relative", "heads"]]
    for contrast in contrasts:
        (mean, low, high), heads = contrast.change, contrast.by_head
        rows.append(
            [
                contrast.name,
                contrast.reduce,
                f"{contrast.before:.3f}",
                f"{contrast.after:.3f}",
                f"{mean:+.4f}",
                f"[{low:+.4f}, {high:+.4f}]",
                f"{mean / contrast.before:+.1%}" if contrast.before else "-",
                f"{(heads.high < 0).sum()}↓ {(heads.low > 0).sum()}↑ of {heads.mean.size}" if heads else "-",
            ]
        )
    return aligned(rows, right=True)


def _draw(sections: list[tuple[str, list[Contrast]]], path: Path) -> None:
    from exactattn.plots.entropy import entropy_contrasts

    with plot_to(path, panels=len(sections)) as panels:
        for (title, contrasts), ax in zip(sections, panels if len(sections) > 1 else [panels]):
            entropy_contrasts(contrasts, ax=ax).set_title(title, fontsize="small", parse_math=False)


def _one_array(path: Path, precision: str | None, causal: bool, as_json: bool) -> None:
    import numpy as np

    from exactattn.attention_entropy.head_entropies import head_entropy
    from exactattn.attention_entropy.saved_attention import read_array
    from exactattn.files.sources import naming

    with naming(path):
        array = read_array(path)
        least, mean = (
            np.asarray(head_entropy(array, reduce=reduce, causal=causal, precision=precision))
            for reduce in ("min", "mean")
        )
    heads = [{"head": head, "min": least[head], "mean": mean[head]} for head in np.ndindex(least.shape)]
    rows = [
        [list(head), f"{float(least[head]):.6f}", f"{float(mean[head]):.6f}"]
        for head in np.ndindex(least.shape)
    ]
    text = aligned([["head", "min", "mean"], *rows]) + "\n\nRounded; --json gives the enclosures."
    emit({"heads": heads}, text, as_json=as_json)
