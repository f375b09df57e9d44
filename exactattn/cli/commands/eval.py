"""`exactattn eval`."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from exactattn.cli.options import DecimalMark, Header, Json, Labels, Plot
from exactattn.cli.output import aligned, emit, jsonable
from exactattn.cli.plotting import plot_to
from exactattn.errors import InputError

_LONGEST_SHOWN = 2000


def command(
    model: Annotated[Path, Argument(help="A model file.")],
    tokens: Annotated[Path, Argument(help="One token in each row, the query last; - is standard input.")],
    digits: Annotated[int, Option(help="How many significant digits to enclose.")] = 50,
    header: Header = None,
    labels: Labels = None,
    decimal: DecimalMark = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Evaluate a model exactly, and enclose the value.

    For a softmax or leverage model, TOKENS holds the query vector and the result is its distribution.
    --plot draws that distribution, or each head's attention weights.
    """
    from exactattn.files import load, read_tokens, read_vector
    from exactattn.numbers import bits_for

    bits_for(digits)
    loaded = load(model)
    if hasattr(loaded, "A"):
        query = read_vector(tokens, header=header, labels=labels, decimal=decimal)
        distribution = loaded(query)
        forms, named = _exact_forms(distribution)
        outcomes = [_described(p, form, digits) for p, form in zip(distribution, forms)]
        rows = [(f"p{i}", p["ball"], _shortened(p["exact"])) for i, p in enumerate(outcomes, 1)]
        text = aligned(rows) + "".join(f"\n{name} = {_shortened(form)}" for name, form in named.items())
        emit({"probabilities": outcomes, **named}, text, as_json=as_json)
        if plot:
            _draw([distribution], plot, across="outcome", down="")
        return
    if plot and not loaded.heads:
        raise InputError(f"{model} has no heads, so there are no attention weights to draw")
    X = read_tokens(tokens, loaded.dim, header=header, labels=labels, decimal=decimal)
    output = loaded(X)
    value = _described(output, jsonable(output), digits)
    facts = [
        ("tokens", f"{len(X):,} of dimension {loaded.dim}"),
        ("exact", _shortened(value["exact"])),
        ("enclosure", value["ball"]),
    ]
    emit({"length": len(X), "dim": loaded.dim, **value}, aligned(facts), as_json=as_json)
    if plot:
        _draw([_weights(head, X, loaded.base) for head in loaded.heads], plot, across="token", down="head")


def _weights(head: Any, tokens: Any, base: Any) -> Any:
    from exactattn.arrays import inner, softmax

    biases = getattr(head, "b", [0] * len(head.W))
    query = [inner(row, tokens[-1]) + bias for row, bias in zip(head.W, biases)]
    return softmax([inner(token, query) for token in tokens], base=base)


def _draw(rows: list[Any], path: Path, *, across: str, down: str) -> None:
    from exactattn.plots.attention import attention_weights

    with plot_to(path) as ax:
        attention_weights(rows, ax=ax, colourbar=bool(down)).set(xlabel=across, ylabel=down)


def _exact_forms(distribution: Any) -> tuple[list[Any], dict[str, str]]:
    """Each probability as text, and what the text names. A long softmax denominator is written once, as Z."""
    from exactattn.numbers import ExpNumber, exp
    from exactattn.numbers.expnumber import exact_sum

    first = distribution[0]
    if not (
        isinstance(first, ExpNumber) and hasattr(distribution, "logits") and len(str(first)) > _LONGEST_SHOWN
    ):
        return jsonable(distribution), {}
    top = max(distribution.logits)
    terms = [exp(logit - top) for logit in distribution.logits]
    return [f"{term}/Z" for term in terms], {"Z": str(exact_sum(terms))}


def _described(value: Any, exact: Any, digits: int) -> dict[str, Any]:
    from exactattn.numbers import enclose
    from exactattn.numbers.printing import approximation

    ball = enclose(value, digits)
    return {
        "exact": exact,
        "rational": isinstance(value, Fraction),
        "value": approximation(value, digits),
        "ball": repr(ball),
        **jsonable(ball),
    }


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{len(text):,} characters long; --json prints it"
