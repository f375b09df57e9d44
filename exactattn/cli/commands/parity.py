"""`exactattn parity`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from exactattn.cli.options import Json, Plot, Progress, Seed, whole_numbers
from exactattn.cli.output import aligned, emit, note, rough
from exactattn.cli.running import Status
from exactattn.errors import InputError

if TYPE_CHECKING:
    from exactattn.parity import Run

_DEFAULT_SIZE = 4


def command(
    bits: Annotated[int, Option(help="The number n of input bits.")] = 30,
    secret_size: Annotated[int | None, Option(help="The size k of a random secret.  [default: 4]")] = None,
    secret: Annotated[
        str | None, Option(metavar="LIST", help="The secret's positions instead, from 1, as in 9,2,5.")
    ] = None,
    cot: Annotated[bool, Option("--cot/--no-cot", help="Whether to predict the running parities.")] = True,
    method: Annotated[str, Option(help="three-steps, or sgd with constant rates.")] = "three-steps",
    batch: Annotated[int | None, Option(help="Samples in one step.")] = None,
    budget: Annotated[int | None, Option(help="The most samples for sgd.  [default: 500000]")] = None,
    dim: Annotated[int | None, Option(help="The dimension of the random embeddings.")] = None,
    neurons: Annotated[int | None, Option(help="The number of ReLU neurons.")] = None,
    seed: Seed = 0,
    plot: Plot = None,
    progress: Progress = None,
    as_json: Json = False,
) -> Status:
    """Train attention on parity, and certify it on all inputs.

    Exit status: 0 if certified, 1 if some input is answered wrongly, 3 if neither is proved.
    """
    from exactattn.parity import Task, train

    if secret is None:
        task = Task.random(bits, _DEFAULT_SIZE if secret_size is None else secret_size, cot=cot, seed=seed)
    else:
        task = Task(bits, whole_numbers(secret, "--secret"), cot=cot)
        if secret_size not in (None, len(task.secret)):
            raise InputError(f"--secret has {len(task.secret)} positions, but --secret-size is {secret_size}")
    run = train(
        task,
        method=method,
        seed=seed,
        batch=batch,
        budget=budget,
        dim=dim,
        neurons=neurons,
        progress=progress,
    )
    proved = run.certificate
    document = {
        "bits": bits,
        "cot": cot,
        "method": method,
        "seed": seed,
        "secret": task.secret,
        "attended": run.attended,
        "samples": run.samples,
        "accuracy": run.accuracy,
        "certified": proved.certified,
        "correct": proved.correct,
        "margin": None if proved.margin is None else float(proved.margin),  # the bounds are binary64 numbers
        "stray": float(proved.stray),
        "counterexample": proved.counterexample,
        "history": [point._asdict() for point in run.history],
    }
    emit(document, _describe(run), as_json=as_json)
    if not cot and not run.certified and method == "three-steps":
        note("Three steps are tuned for a chain of thought. For a fair comparison, run: exactattn gap")
    if plot:
        _draw(run, plot)
    return Status.DONE if run.certified else Status.NEGATIVE if proved.correct is False else Status.UNDECIDED


def _describe(run: Run) -> str:
    task = run.task
    shown = run.history if run.method == "three-steps" else run.history[::-4][::-1]
    estimates = [("samples", "accuracy", "on secret", "entropy", "ΔA", "ΔU", "ΔV")] + [
        (
            f"{point.samples:,}",
            *(f"{value:.3f}" for value in (point.accuracy, point.focus, point.entropy)),
            *(f"{change:.3g}" for change in point.changes),
        )
        for point in shown
    ]
    positions = [("secret", *task.secret), ("attended", *run.attended)]
    return "\n\n".join(
        [
            f"Parity of {len(task.secret)} among {task.bits} bits, {'with' if task.cot else 'without'} chain "
            "of thought. Estimates from 1,024 fresh inputs:",
            aligned(estimates if run.method == "three-steps" else [row[:4] for row in estimates], right=True),
            aligned(positions),
            _verdict(run),
        ]
    )


def _verdict(run: Run) -> str:
    proved, inputs = run.certificate, f"all 2^{run.task.bits} inputs"
    if proved.counterexample is not None:
        return f"Not certified: wrong on the input {''.join(map(str, proved.counterexample))}."
    if not proved.correct or proved.margin is None:
        return f"Not certified: no wrong answer was found, but the bounds do not cover {inputs}."
    facts = (
        f"right on {inputs}, with margin at least {0.99 * float(proved.margin):.3g}; "
        f"attention off the secret is at most {rough(proved.stray)}"
    )
    return f"Certified: {facts}." if proved.certified else f"Not certified, though {facts}."


def _draw(run: Run, path: Path) -> None:
    from matplotlib.figure import Figure

    from exactattn.cli.plotting import save_plot
    from exactattn.plots import parity as plots

    figure = Figure(figsize=(11, 7), layout="constrained")
    panels = {
        "Learning curve": plots.learning_curve,
        "What each update changes" if run.method == "three-steps" else "What changes": plots.step_changes,
        "V after the first update" if run.method == "three-steps" else "V at the end": plots.value_signal,
        "Attention at the end": plots.learned_attention,
    }
    for (title, draw), ax in zip(panels.items(), figure.subplots(2, 2).flat):
        draw(run, ax=ax).set_title(title)
    save_plot(figure, path)
