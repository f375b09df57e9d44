"""Models in versioned JSON."""

from typing import Any

from exactattn._limits import describe
from exactattn._watch import outside_claims
from exactattn.errors import InputError
from exactattn.files import arrays
from exactattn.files.atomic import write_text
from exactattn.files.sources import PathLike, as_path, check_file_size, decode, naming, read_bytes
from exactattn.files.strict_json import check_format, laid_out, parse_json, stored, validated
from exactattn.models.attention import Attention
from exactattn.models.head import Head, LowRank
from exactattn.models.leverage import Leverage
from exactattn.models.softmax_model import Softmax
from exactattn.models.transformer import Transformer
from exactattn.recovery.result import CAVEAT

FORMAT = 1
KINDS = ("attention", "transformer", "softmax", "leverage")

_OTHER_SUFFIXES = (".npy", ".npz", ".csv", ".tsv", ".safetensors")


def load(path: PathLike) -> Any:
    """The Attention, Transformer, Softmax or Leverage model in a JSON file. Numbers mean what they spell.

    An .npz archive with the arrays W (H×d×d), v and optionally b (H×d) also gives an Attention.
    """
    with naming(path):
        data = read_bytes(path)
        if arrays.is_numpy(data):
            return _from_arrays(arrays.Archive(data))
        text = decode(data)
        if not text.lstrip().startswith(("{", "/", "#")):
            raise InputError('a model file is a JSON object, such as {"heads": [{"W": [[1]], "v": [2]}]}')
        return from_document(parse_json(text))


def save(model: Any, path: PathLike) -> None:
    """Write a model with rational entries as JSON, exactly and atomically, so that `load(path) == model`.

    If it is an enclosed or estimated recovery's model, the file's "comment" says so and gives the error.

    >>> import pathlib, tempfile
    >>> model = Attention([([["1/3"]], [0.1])], base=2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, pathlib.Path(folder, "model.json"))
    ...     load(pathlib.Path(folder, "model.json")) == model
    True
    """
    document = to_document(model)
    check_model_path(path)
    text = laid_out(document)
    with naming(path):
        check_file_size(len(text))
    write_text(path, text)


def check_model_path(path: PathLike) -> None:
    if as_path(path).suffix.lower() in _OTHER_SUFFIXES:
        raise InputError(f"{path}: models are saved as JSON, so name the file .json")


def to_document(model: Any) -> dict[str, Any]:
    """A model as the JSON object that its file holds."""
    if isinstance(model, Attention):
        constant = {"constant": stored(model.constant)} if stored(model.constant) else {}
        heads = [_head_document(head) for head in model.heads]
        comment = {"comment": model._comment} if hasattr(model, "_comment") else {}
        return _document("attention", **comment, base=_base(model), dim=model.dim, **constant, heads=heads)
    if isinstance(model, Softmax | Leverage):
        return _document("softmax" if isinstance(model, Softmax) else "leverage", A=stored(model.A))
    if isinstance(model, Transformer):
        heads = [{"W": stored(head.W), "V": stored(head.V)} for head in model.heads]
        return _document("transformer", base=_base(model), heads=heads, w=stored(model.w))
    if hasattr(model, "guarantee"):
        raise InputError("a file holds a model, not a recovery's result: save its .model")
    raise InputError(
        f"only an Attention, Transformer, Softmax or Leverage can be saved, not {describe(model)}"
    )


def from_document(document: dict[str, Any]) -> Any:
    from exactattn.files import schemas

    if "format" not in document and "model" in document and isinstance(document["model"], dict):
        return from_document(document["model"])  # what `recover --json` prints
    check_format(document, FORMAT)
    if "kind" not in document and (keys := document.keys() & {"w", "A"}):
        kinds = '"transformer"' if "w" in keys else '"softmax" or "leverage"'
        raise InputError(
            f'an attention model has no key "{max(keys)}"; for another model, add "kind": {kinds}'
        )
    kind = document.get("kind", "attention")
    kind = kind.strip().lower() if isinstance(kind, str) else kind
    if kind == "attention":
        file = validated(schemas.AttentionFile, document)
        if not file.heads and file.dim is None:
            raise InputError('a model without heads needs "dim", the number of entries in a token')
        heads = [Head(_weights(h.W, i), h.v, h.b, name=f"heads[{i}]") for i, h in enumerate(file.heads)]
        model = Attention(heads, file.base, constant=file.constant, dim=file.dim)
        if isinstance(file.comment, str) and file.comment.startswith(CAVEAT):
            object.__setattr__(model, "_comment", file.comment)  # Saved again, it is still marked.
        return model
    if kind == "transformer":
        file = validated(schemas.TransformerFile, document)
        return Transformer([(head.W, head.V) for head in file.heads], file.w, base=file.base)
    if kind in ("softmax", "leverage"):
        return (Softmax if kind == "softmax" else Leverage)(validated(schemas.MatrixFile, document).A)
    raise InputError(f'"kind" must be one of {", ".join(KINDS)}, not {describe(kind)}')


def _document(kind: str, **contents: Any) -> dict[str, Any]:
    return {"format": FORMAT, "kind": kind, **contents}


def _base(model: Any) -> Any:
    return "e" if model.base == "e" else stored(model.base)


def _head_document(head: Head) -> dict[str, Any]:
    W = dict(zip(("left", "right"), stored(head.factors))) if head.factors else stored(head.W)
    return {"W": W, "v": stored(head.v)} | ({"b": stored(head.b)} if head._has_bias else {})


def _weights(W: Any, index: int) -> Any:
    from exactattn.files.schemas import Factors

    if not isinstance(W, dict):
        return W
    try:
        factors = validated(Factors, W)
        return LowRank(factors.left, factors.right)
    except InputError as error:
        raise type(error)(f"heads[{index}].W: {error}") from None


@outside_claims()
def _from_arrays(archive: arrays.Archive) -> Attention:
    if not {"W", "v"} <= set(archive.names) <= {"W", "v", "b"}:
        raise InputError(
            f"a model's archive holds the arrays W, v and perhaps b, not {describe(archive.names)}"
        )
    parts = [archive.array(name) for name in ("W", "v", "b") if name in archive.names]
    if parts[0].ndim == 2:  # a single head
        parts = [part[None] for part in parts]
    if parts[0].ndim != 3 or any(part.shape != parts[0].shape[:2] for part in parts[1:]):
        shapes = ", ".join(str(part.shape) for part in parts)
        raise InputError(f"W must have the shape (H, d, d), and v and b the shape (H, d), not {shapes}")
    return Attention(list(zip(*parts)), dim=parts[0].shape[1])
