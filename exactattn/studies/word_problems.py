"""Generated arithmetic problems, each with a worked solution and a short answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactattn._limits import whole
from exactattn._progress import progress_bar
from exactattn.attention_entropy.contrasts import CONDITIONS, Entropies

MAX_PROBLEMS = 10_000

_OWNERS = ("shop", "school", "library", "museum", "farm", "hotel", "club", "workshop")
_THINGS = ("apples", "books", "chairs", "lamps", "pencils", "plates", "stamps", "tickets")


class Problem(NamedTuple):
    question: str
    solution: str
    answer: str


class Prompt(NamedTuple):
    """Tokens to run a model on. The `last` so many follow the question, and their rows are scored."""

    problem: int
    condition: str
    tokens: list[int]
    last: int


def word_problems(count: int, *, seed: int = 0) -> list[Problem]:
    """Problems of three to five operations on a running total."""
    random = np.random.default_rng(whole(seed, "seed"))
    return [_problem(random) for _ in range(whole(count, "problems", least=2, most=MAX_PROBLEMS))]


def _problem(random: np.random.Generator) -> Problem:
    owner, things, total = random.choice(_OWNERS), random.choice(_THINGS), int(random.integers(10, 60))
    story, working = [f"A {owner} has {total} {things}."], []
    for _ in range(random.integers(3, 6)):
        amount, kind = int(random.integers(2, 30)), random.choice(["+", "-", "*"], p=[0.4, 0.4, 0.2])
        if kind == "*":
            amount = 2 + amount % 2
            event, after = f"{'doubles' if amount == 2 else 'triples'} its stock", total * amount
        elif kind == "-" and amount < total - 1:
            event, after = f"gives away {amount} {things}", total - amount
        else:
            kind, event, after = "+", f"buys {amount} more {things}", total + amount
        story.append(f"Then it {event}.")
        working.append(f"After it {event}, it has {total} {kind} {amount} = {after}.")
        total = after
    question = f"Question: {' '.join(story)} How many {things} does it have now?\nAnswer:"
    return Problem(question, " " + " ".join(working), f" The {owner} has {total} {things} now.")


def prompts(
    problems: Sequence[Problem], encode: Callable[[str], list[int]], *, seed: int = 0
) -> Iterator[Prompt]:
    """Each question followed by its answer; by its solution and answer; and by those, the solution shuffled.

    The shuffle permutes tokens, so the last two prompts have the same length and the same tokens.
    """
    random = np.random.default_rng([1, whole(seed, "seed")])
    for index, problem in enumerate(problems):
        question = list(encode(problem.question))
        solution, answer = (_continuation(encode, problem.question, text) for text in problem[1:])
        for condition, middle in zip(CONDITIONS, ([], solution, random.permutation(solution).tolist())):
            yield Prompt(index, condition, question + middle + answer, len(middle) + len(answer))


def _continuation(encode: Callable[[str], list[int]], before: str, text: str) -> list[int]:
    """The tokens of `text` where it follows `before`. Many tokenizers mark the start of a text on its own."""
    start, both = list(encode(before)), list(encode(before + text))
    return both[len(start) :] if both[: len(start)] == start else list(encode(text))


def measure(
    problems: Sequence[Problem],
    encode: Callable[[str], list[int]],
    attention: Callable[[list[int], int], Any],
    *,
    seed: int = 0,
    causal: bool = True,
    progress: bool | None = None,
) -> Entropies:
    """Run a model on the problems, such as those of `word_problems`.

    `encode` turns text into tokens. `attention(tokens, last)` returns layers × heads × last × T weights.
    """
    cases = list(prompts(problems, encode, seed=seed))
    with progress_bar(len(cases), "attention", unit="prompts", show=progress) as bar:

        def arrays() -> Iterable[tuple[Any, str, Any]]:
            for case in cases:
                yield case.problem, case.condition, attention(case.tokens, case.last)
                bar.update()

        return Entropies.of(arrays(), causal=causal)
