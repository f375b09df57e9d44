"""`exactattn recover-layer`."""

from typing import Annotated

from typer import Argument, Option

from exactattn.cli.options import Json, Output, Progress, Seed
from exactattn.cli.output import aligned, emit, note, rough
from exactattn.cli.recovering import check_model_output


def command(
    model: Annotated[str, Argument(help="A Hugging Face name, or a folder with safetensors weights.")],
    layer: Annotated[int, Option(help="Counted from 0.")] = 0,
    readout: Annotated[int, Option(help="The output coordinate that the learner sees.")] = 0,
    seed: Seed = 0,
    output: Output = None,
    progress: Progress = None,
    as_json: Json = False,
) -> None:
    """Recover a pretrained attention layer from its float64 outputs.

    The layer runs locally. The learner is told its dimension, head count and head width, and sees one
    number for each query. The result is then compared with the weights.
    """
    from exactattn.files import save
    from exactattn.files.atomic import check_writable
    from exactattn.files.pretrained import from_pretrained
    from exactattn.studies.layer_recovery import head_errors, recover_layer

    check_model_output(output)
    hidden = from_pretrained(model, layer, readout)
    if output is not None:
        check_writable(output)  # Only now is it known which files are inputs.
    result = recover_layer(hidden, seed=seed, progress=progress)
    errors = head_errors(result.model, hidden)
    if output is not None:
        save(result.model, output)
        note(f"wrote {output}")
    heads, dim = len(hidden.heads), hidden.dim
    document = {
        "name": model,
        "layer": layer,
        "dim": dim,
        "heads": len(errors),
        "guarantee": result.guarantee,
        "error": rough(result.error),
        "queries": result.queries,
        "paper_queries": 4 * heads * dim**2 - 2 * heads + 1,
        "attempts": result.attempts,
        "relative_errors": errors,
    }
    table = [("head", "W", "v", "b"), *((e.head, f"{e.W:.1e}", f"{e.v:.1e}", f"{e.b:.1e}") for e in errors)]
    summary = [
        ("guarantee", f"estimated, entry error about {document['error']}"),
        ("queries counted", f"{result.queries:,}"),
        ("4Hd²−2H+1", f"{document['paper_queries']:,}  (H = {heads}, d = {dim})"),
    ]
    title = f"Layer {layer} of {model}: relative error of each head against the weights"
    emit(document, f"{title}\n\n{aligned(table, right=True)}\n\n{aligned(summary)}", as_json=as_json)
