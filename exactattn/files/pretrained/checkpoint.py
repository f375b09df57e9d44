"""A model's configuration, weights and tokenizer, as transformers loads them from a folder or the hub."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from exactattn._extras import require
from exactattn._limits import describe
from exactattn.errors import ExactAttnError, InputError

_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl", ".bin.index.json")
_NO_PICKLES = "pickled weights are refused, since loading one can run code; convert them to safetensors"
_FLOAT_FORMATS = ("F64", "F32", "F16", "BF16")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
# Older releases of transformers saved masks and frequencies, which follow from the configuration.
_CONSTANT = re.compile(r"\.(masked_bias|inv_freq|(attn|attention)\.bias)$")
# Without it, transformers asks the hub to open a pull request on a model that has only pickles.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


class Checkpoint:
    """`source` is a folder or a hub name. No pickle is opened, and no code that comes with it is run."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        self.name = _folder_or_hub_name(source)
        self._torch = require("torch", extra="pretrained")
        self._transformers = require("transformers", extra="pretrained")
        with self.explaining("has no configuration that transformers can load"):
            self.config = self._transformers.AutoConfig.from_pretrained(self.name, trust_remote_code=False)

    def tokenizer(self) -> Any:
        with self.explaining("has no tokenizer that transformers can load"):
            return self._transformers.AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)

    def network(self, auto_class: str, dtype: Any) -> tuple[Any, dict[str, str], list[str]]:
        """The model; the weights that it had to make up, each with the reason; and the tensors left over."""
        with self.explaining("has no weights that transformers can load"), self._torch.random.fork_rng([]):
            sharded = self._check_weights()
            network, report = getattr(self._transformers, auto_class).from_pretrained(
                self.name,
                config=self.config,
                dtype=dtype,
                attn_implementation="eager",
                use_safetensors=True,
                trust_remote_code=False,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
        where = " in the shards that its index names" if sharded else ""
        absent = {key: f"has no tensor {key}{where}" for key in sorted(report["missing_keys"])}
        for key, stored, needed in sorted(report["mismatched_keys"]):
            absent[key] = f"holds {key} with shape {tuple(stored)}, but its config calls for {tuple(needed)}"
        return network, absent, sorted(key for key in report["unexpected_keys"] if not _CONSTANT.search(key))

    def refuse_absent(self, absent: Mapping[str, str]) -> None:
        if absent:
            raise InputError(f"{self.name} {next(iter(absent.values()))}")

    def refuse_unused(self, unused: Sequence[str]) -> None:
        if unused:
            raise InputError(
                f"{self.name} holds {unused[0]}, which its architecture does not use; "
                "if that belongs to an adapter such as LoRA, merge the adapter into the weights"
            )

    @contextmanager
    def explaining(self, failure: str) -> Iterator[None]:
        """Keep transformers quiet in the block, and turn whatever it raises into an InputError."""
        logging = self._transformers.logging
        with ExitStack() as undo:
            undo.callback(logging.set_verbosity, logging.get_verbosity())
            logging.set_verbosity(logging.CRITICAL)
            if logging.is_progress_bar_enabled() and not sys.stderr.isatty():
                undo.callback(logging.enable_progress_bar)
                logging.disable_progress_bar()
            if _NO_CONVERSION not in os.environ:
                undo.callback(os.environ.pop, _NO_CONVERSION)
                os.environ[_NO_CONVERSION] = "1"
            try:
                yield
            except (ExactAttnError, MemoryError):
                raise
            except Exception as error:
                cause = " ".join(str(error).strip().partition("\n\n")[0].split())
                raise InputError(f"{self.name} {failure} ({type(error).__name__}: {cause})") from error

    def _check_weights(self) -> bool:
        """Refuse what transformers would unpickle, dequantize or pass over. Say whether there are shards."""
        if getattr(self.config, "quantization_config", None):
            raise InputError(f"{self.name} is quantized, and quantized weights are not read")
        if self._file("adapter_config.json"):
            raise InputError(f"{self.name} comes with an adapter; merge the adapter into the weights")
        chosen = getattr(self.config, "transformers_weights", None)
        entry = self._file(chosen) if chosen else self._file(_WEIGHTS) or self._file(_INDEX)
        if entry is None:
            if os.path.isdir(self.name):
                raise InputError(f"{self.name} has no {chosen or _WEIGHTS}{_other_weights(self.name)}")
            return False
        sharded = entry.suffix == ".json"
        files = json.loads(entry.read_bytes())["weight_map"].values() if sharded else [entry.name]
        for file in sorted(set(files)):
            if not file.endswith(".safetensors"):
                raise InputError(f"{self.name} keeps weights in {file}; {_NO_PICKLES}")
            if (path := self._file(file)) is None:
                raise InputError(f"{self.name} lacks the shard {file}, which its index names")
            self._refuse_quantized(path)
        return sharded

    def _refuse_quantized(self, path: Path) -> None:
        """transformers would take the integers of a quantized weight for its values."""
        with require("safetensors", extra="pretrained").safe_open(path, framework="pt") as tensors:
            for key in filter(lambda key: key.endswith(".weight"), tensors.keys()):
                if (stored := tensors.get_slice(key).get_dtype()) not in _FLOAT_FORMATS:
                    raise InputError(f"{self.name} stores {key} as {stored}; quantized weights are not read")

    def _file(self, filename: str) -> Path | None:
        try:
            found = self._transformers.utils.cached_file(self.name, filename)
        except OSError:
            return None
        return Path(found) if found else None


def lies_in(key: str, module: str) -> bool:
    """Whether a tensor belongs to a module, under whatever prefix (such as "bert.") a task's head gave it."""
    return f".{module}." in f".{key}"


def _folder_or_hub_name(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a model is given by its hub name or its folder, not {describe(source)}")
    name = os.path.expanduser(source)
    if os.path.isdir(name):
        if not os.path.isfile(os.path.join(name, "config.json")):
            raise InputError(f"{name} has no config.json")
    elif name.endswith(_PICKLES):
        raise InputError(f"{name}: {_NO_PICKLES}")
    elif os.path.exists(name):
        raise InputError(f"{name} is a file; give the folder that holds config.json and {_WEIGHTS}")
    elif not isinstance(source, str) or not _HUB_NAME.fullmatch(name):
        raise InputError(f"there is no folder {name!r}, and it is not a hub name such as owner/model")
    return str(name)


def _other_weights(folder: str) -> str:
    names = sorted(os.listdir(folder))
    if others := [name for name in names if name.endswith(".safetensors")]:
        return f", only {others[0]}; rename that, or name it as transformers_weights in config.json"
    return f"; {_NO_PICKLES}" if any(name.endswith(_PICKLES) for name in names) else ""
