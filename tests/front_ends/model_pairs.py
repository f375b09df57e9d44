"""transformers' own eager attention, with its weights as arguments, beside a few lines of NumPy."""

from functools import partial

import numpy as np
import torch
import transformers
from torch.func import functional_call
from transformers.models.gemma2.modeling_gemma2 import Gemma2Attention
from transformers.models.gpt2.modeling_gpt2 import GPT2Attention
from transformers.models.llama.modeling_llama import LlamaAttention, LlamaRotaryEmbedding
from transformers.models.qwen3.modeling_qwen3 import Qwen3Attention

TOKENS, HEADS, WIDTH = 3, 2, 4
SMALL = {"hidden_size": 4, "num_attention_heads": HEADS, "attn_implementation": "eager"}
MODERN = SMALL | {"num_key_value_heads": 1, "head_dim": WIDTH, "num_hidden_layers": 2}
TABLES = LlamaRotaryEmbedding(transformers.LlamaConfig(**MODERN))(torch.zeros(1), torch.arange(TOKENS)[None])
COS, SIN = (table[0].numpy() for table in TABLES)


def head(q, k, v, cap=None):
    scores = q @ k.T / np.sqrt(q.shape[1])
    weights = np.tril(np.exp(cap * np.tanh(scores / cap) if cap else scores))
    return weights @ v / weights.sum(1, keepdims=True)


def turned(x):
    return x * COS + np.hstack([-x[:, WIDTH // 2 :], x[:, : WIDTH // 2]]) * SIN


def llama(x, q, k, v, o, cap=None):
    return np.hstack([head(turned(x @ w.T), turned(x @ k.T), x @ v.T, cap) for w in np.split(q, HEADS)]) @ o.T


def qwen3(x, q, k, v, o, query_gain, key_gain):
    def normed(y, gain):
        return turned(gain * y / np.sqrt((y * y).mean(1, keepdims=True) + 1e-6))

    keys = normed(x @ k.T, key_gain)
    return np.hstack([head(normed(x @ w.T, query_gain), keys, x @ v.T) for w in np.split(q, HEADS)]) @ o.T


def gpt2(x, w, b, o, c):
    q, k, v = (np.split(part, HEADS, axis=1) for part in np.split(x @ w + b, 3, axis=1))
    return np.hstack(list(map(head, q, k, v))) @ o + c


def pair(module, mine, equal, **extra):
    names, shapes = zip(*((name, tuple(x.shape)) for name, x in module.eval().named_parameters()))
    mask = torch.full((1, 1, TOKENS, TOKENS), torch.finfo(torch.float32).min).triu(1)

    def theirs(x, *weights):
        options = {"attention_mask": mask, **extra}
        return functional_call(module, dict(zip(names, weights)), (x[None],), options)[0][0]

    return theirs, mine, [(TOKENS, 4), *shapes], equal


GEMMA2 = Gemma2Attention(transformers.Gemma2Config(**MODERN, query_pre_attn_scalar=WIDTH), 0)
rotary_pair = partial(pair, position_embeddings=TABLES)

PAIRS = {
    "llama": rotary_pair(LlamaAttention(transformers.LlamaConfig(**MODERN), 0), llama, True),
    "gpt2": pair(GPT2Attention(transformers.GPT2Config(**SMALL), layer_idx=0), gpt2, True),
    "gemma2": rotary_pair(GEMMA2, partial(llama, cap=50.0), True),
    "gemma2-without-its-cap": rotary_pair(GEMMA2, llama, False),
    "qwen3": rotary_pair(Qwen3Attention(transformers.Qwen3Config(**MODERN), 0), qwen3, True),
}
