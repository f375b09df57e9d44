"""A pretrained causal language model and its tokenizer, run by transformers in float32."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactattn._extras import require
from exactattn.errors import InputError
from exactattn.files.pretrained.checkpoint import Checkpoint, lies_in


class LanguageModel:
    """`source` is a name on the Hugging Face hub, or a folder written by `save_pretrained`."""

    def __init__(self, source: str) -> None:
        self._torch = torch = require("torch", extra="pretrained")
        self._checkpoint = checkpoint = Checkpoint(source)
        self.causal = getattr(checkpoint.config, "is_causal", None) is not False
        self._tokenizer = checkpoint.tokenizer()
        network, self._absent, unused = checkpoint.network("AutoModelForCausalLM", torch.float32)
        self._body = network.base_model
        parts = [
            name
            for name, part in self._body.named_modules()
            if name and not isinstance(part, torch.nn.ModuleList)
        ]
        checkpoint.refuse_unused([key for key in unused if any(lies_in(key, part) for part in parts)])
        # An absent weight was filled at random. As NaN, it shows in the attention if it matters there.
        weights = network.state_dict()
        for key in self._absent:
            if weights[key].is_floating_point():
                weights[key].fill_(math.nan)
        plain, marked = self.encode("Question"), self._tokenizer.encode("Question")
        self._opening = marked[: marked.index(plain[0])] if plain else []  # such as a beginning-of-text token

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def attention(self, tokens: Sequence[int], last: int) -> NDArray[Any]:
        """The weights of the `last` so many queries, as layers × heads × last × T."""
        name = self._checkpoint.name
        if not 0 < last < len(tokens):
            raise InputError(f"{name} has no tokenizer, or one that gives no tokens for English text")
        tokens = [*self._opening, *tokens]
        self._check_fit(tokens)
        with self._checkpoint.explaining("cannot be run"), self._torch.no_grad():
            output = self._body(self._torch.tensor([tokens]), output_attentions=True, use_cache=False)
            layers = [layer for layer in getattr(output, "attentions", None) or () if layer is not None]
            if not layers:
                raise InputError(f"{name} has no attention weights to give")
            weights: NDArray[Any] = self._torch.cat(layers)[:, :, -last:].numpy()
        if not np.isfinite(weights).all():
            self._checkpoint.refuse_absent(self._absent)
            raise InputError(f"the attention weights of {name} are not finite")
        if self.causal and np.triu(weights, len(tokens) - last + 1).any():
            raise InputError(f"{name} attends to later tokens, so it is not a causal language model")
        return weights

    def _check_fit(self, tokens: Sequence[int]) -> None:
        longest = getattr(self._checkpoint.config, "max_position_embeddings", None) or math.inf
        if 0 < longest < len(tokens):
            raise InputError(f"a prompt has {len(tokens)} tokens, but the model reads at most {longest}")
        known = len(self._body.get_input_embeddings().weight)
        if max(tokens) >= known:
            raise InputError(f"the tokenizer gave token {max(tokens)}, but the model knows only {known}")
