"""Pairs of attention functions as researchers write them. `equal` is the truth over the real numbers.

`floats_see_it` says whether allclose at 1e-5 fails on any of 200 standard normal inputs in float64.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F


class Pair(NamedTuple):
    name: str
    library: str
    reference: Callable
    candidate: Callable
    shapes: tuple
    equal: bool
    floats_see_it: bool
    note: str


# NumPy


def softmax(s):
    e = np.exp(s - s.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def full(Q, K, V):
    return softmax(Q @ K.T / math.sqrt(Q.shape[1])) @ V


def causal(Q, K, V):
    n, d = Q.shape
    return softmax(np.where(np.tri(n, dtype=bool), Q @ K.T / math.sqrt(d), -np.inf)) @ V


def flash(Q, K, V, block=2):
    n, d = Q.shape
    m, total, acc = np.full(n, -np.inf), np.zeros(n), np.zeros((n, V.shape[1]))
    for j in range(0, n, block):
        s = Q @ K[j : j + block].T * d**-0.5
        s[np.arange(n)[:, None] < np.arange(j, min(j + block, n))] = -np.inf
        new = np.maximum(m, s.max(axis=1))
        p, alpha = np.exp(s - new[:, None]), np.exp(m - new)
        total = alpha * total + p.sum(axis=1)
        acc *= alpha[:, None]
        acc += p @ V[j : j + block]
        m = new
    return acc / total[:, None]


def lazy_rescale(Q, K, V, forget=False):
    """In base 2, and the running maximum moves only when a score passes it by 16."""
    out = np.zeros((len(Q), V.shape[1]))
    for i, q in enumerate(Q):
        s = K @ q * (1.4426950408889634 / math.sqrt(len(q)))
        m, total, acc = s[0], 1.0, V[0]
        for j in range(1, len(K)):
            if s[j] > m + 16:
                alpha = np.exp2(m - s[j])
                m, total, acc = s[j], total * alpha, acc if forget else acc * alpha
            p = np.exp2(s[j] - m)
            total, acc = total + p, acc + p * V[j]
        out[i] = acc / total
    return out


def lazy_rescale_forgets(Q, K, V):
    return lazy_rescale(Q, K, V, forget=True)


def rope(x, positions):
    half = x.shape[-1] // 2
    angle = np.outer(positions, 10000.0 ** (-np.arange(half) / half))
    a, b = x[:, :half], x[:, half:]
    return np.concatenate(
        [a * np.cos(angle) - b * np.sin(angle), a * np.sin(angle) + b * np.cos(angle)], axis=1
    )


def windowed(Q, K, V, window=2):
    n, d = Q.shape
    i, j = np.indices((n, n))
    s = rope(Q, np.arange(n)) @ rope(K, np.arange(n)).T / np.sqrt(d)
    return softmax(s + np.where((j <= i) & (i - j < window), 0.0, -np.inf)) @ V


def ring_cache(Q, K, V, window=2, by_slot=False):
    keys, values, out = np.zeros((window, K.shape[1])), np.zeros((window, V.shape[1])), []
    for t in range(len(Q)):
        slot, used = t % window, min(t + 1, window)
        position = [slot if by_slot else t]
        keys[slot], values[slot] = rope(K[t : t + 1], position)[0], V[t]
        out.append(full(rope(Q[t : t + 1], position), keys[:used], values[:used])[0])
    return np.stack(out)


def ring_cache_by_slot(Q, K, V):
    return ring_cache(Q, K, V, by_slot=True)


def finite_mask(Q, K, V):
    n, d = Q.shape
    return softmax(Q @ K.T / math.sqrt(d) + (1.0 - np.tri(n)) * -10000.0) @ V


# PyTorch; the axes are (heads, positions, width)


def gqa(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)


def by_hand(q, k, v):
    n = q.shape[-2]
    s = q @ k.transpose(-2, -1) / math.sqrt(q.size(-1))
    return s.masked_fill(torch.ones(n, n, dtype=torch.bool).triu(1), float("-inf")).softmax(-1) @ v


def gqa_interleave(q, k, v):
    groups = len(q) // len(k)
    return by_hand(q, k.repeat_interleave(groups, 0), v.repeat_interleave(groups, 0))


def gqa_tile(q, k, v):
    groups = len(q) // len(k)
    return by_hand(q, k.repeat(groups, 1, 1), v.repeat(groups, 1, 1))


def _future(n):
    return torch.full((n, n), float("-inf")).triu(1)


def softcap(q, k, v, cap=50.0):
    return (cap * torch.tanh(q @ k.mT * q.shape[-1] ** -0.5 / cap) + _future(q.shape[1])).softmax(-1) @ v


def softcap_unshifted(q, k, v, cap=50.0):
    """Capped scores need no maximum, and tanh x = 2σ(2x) − 1."""
    s = 2 * cap * torch.sigmoid(q @ k.mT * (2 / cap / math.sqrt(q.shape[-1]))) - cap
    p, out = s.exp().tril(), torch.zeros_like(v)
    for i in range(q.shape[1]):
        out[:, i] = (p[:, i, :, None] * v).sum(1) / p[:, i].sum(-1, keepdim=True)
    return out


def softcap_after_mask(q, k, v, cap=50.0):
    return (cap * torch.tanh((q @ k.mT * q.shape[-1] ** -0.5 + _future(q.shape[1])) / cap)).softmax(-1) @ v


def _tables(x):
    n, d = x.shape[-2:]
    angle = torch.outer(torch.arange(n).to(x.dtype), 10000.0 ** -(torch.arange(0, d, 2).to(x.dtype) / d))
    return angle.cos(), angle.sin()


def _interleaved(x):
    cos, sin = _tables(x)
    a, b = x[..., 0::2], x[..., 1::2]
    return torch.stack([a * cos - b * sin, a * sin + b * cos], -1).flatten(-2)


def _half_split(x):
    cos, sin = (torch.cat([table, table], -1) for table in _tables(x))
    a, b = x.chunk(2, -1)
    return x * cos + torch.cat([-b, a], -1) * sin


def rope_interleaved(q, k, v):
    return by_hand(_interleaved(q), _interleaved(k), v)


def rope_half_permuted(q, k, v):
    q, k = (torch.cat([x[..., 0::2], x[..., 1::2]], -1) for x in (q, k))
    return by_hand(_half_split(q), _half_split(k), v)


def rope_half_unpermuted(q, k, v):
    return by_hand(_half_split(q), _half_split(k), v)


_N4, _STEP = ((4, 2),) * 3, ((1, 2), (3, 2), (3, 2))
_GQA = ((4, 3, 2), (2, 3, 2), (2, 3, 2))
_HEAD, _WIDE = ((1, 3, 2),) * 3, ((1, 3, 4), (1, 3, 4), (1, 3, 1))

PAIRS = [
    Pair(
        "flash",
        "numpy",
        causal,
        flash,
        _N4,
        True,
        False,
        "tiles, -inf start, np.zeros buffers, / sqrt(d) against * d**-0.5",
    ),
    Pair(
        "lazy-rescale",
        "numpy",
        full,
        lazy_rescale,
        _STEP,
        True,
        False,
        "an `if` on the data; equal if 1.4426950408889634 is log2(e)",
    ),
    Pair("ring-cache", "numpy", windowed, ring_cache, _N4, True, False, "KV cache, sliding window and RoPE"),
    Pair("gqa", "torch", gqa, gqa_interleave, _GQA, True, False, "against torch's own enable_gqa"),
    Pair(
        "softcap",
        "torch",
        softcap,
        softcap_unshifted,
        _HEAD,
        True,
        False,
        "nested exponentials, writes to a buffer",
    ),
    Pair(
        "rope-layouts",
        "torch",
        rope_interleaved,
        rope_half_permuted,
        _WIDE,
        True,
        False,
        "the checkpoint conversion",
    ),
    Pair(
        "ring-cache-by-slot",
        "numpy",
        windowed,
        ring_cache_by_slot,
        _N4,
        False,
        True,
        "rotates by slot, not position",
    ),
    Pair("gqa-tile", "torch", gqa, gqa_tile, _GQA, False, True, "repeat for repeat_interleave"),
    Pair(
        "rope-unpermuted",
        "torch",
        rope_interleaved,
        rope_half_unpermuted,
        _WIDE,
        False,
        True,
        "layouts mixed",
    ),
    Pair(
        "lazy-rescale-forgets",
        "numpy",
        full,
        lazy_rescale_forgets,
        _STEP,
        False,
        False,
        "the rare branch skips acc",
    ),
    Pair("finite-mask", "numpy", causal, finite_mask, _N4, False, False, "-10000 for -inf: the future leaks"),
    Pair(
        "softcap-after-mask",
        "torch",
        softcap,
        softcap_after_mask,
        _HEAD,
        False,
        False,
        "tanh turns -inf into -50",
    ),
]
