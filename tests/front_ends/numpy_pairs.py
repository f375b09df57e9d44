"""More NumPy code in many styles. Each row of PAIRS is two functions, shapes, and whether they are equal."""

import math
from functools import partial

import numpy as np
import scipy.special
from numpy import exp, zeros
from scipy.special import logsumexp


def softmax(x, axis=-1):
    x = x - np.max(x, axis=axis, keepdims=True)
    np.exp(x, out=x)
    x /= np.sum(x, axis=axis, keepdims=True)
    return x


def attention(Q, K, V):
    return scipy.special.softmax(Q @ K.swapaxes(-1, -2) / np.sqrt(Q.shape[-1]), axis=-1) @ V


def causal(Q, K, V, fill=-np.inf, diagonal=1):
    n = Q.shape[-2]
    mask = np.triu(np.full((n, n), fill), k=diagonal)
    scores = np.einsum("...qd,...kd->...qk", Q, K) * Q.shape[-1] ** -0.5
    return np.einsum("...qk,...kd->...qd", softmax(scores + mask), V)


def multiplied_mask(Q, K, V, dtype=np.float32):
    allowed = np.tril(np.ones((len(Q), len(K)), dtype=dtype))
    return softmax(Q.dot(K.T) / math.sqrt(Q.shape[1]) + (1 - allowed) * np.finfo(dtype).min).dot(V)


def masked_after(Q, K, V, renormalise=True):
    p = np.tril(softmax(Q @ K.T / math.sqrt(Q.shape[1])))
    return (p / p.sum(1)[:, None] if renormalise else p) @ V


def scalar_loops(Q, K, V, rescale=True):
    out = []
    for q in Q:
        m, total, acc = float("-inf"), 0.0, zeros(V.shape[1])
        for k, v in zip(K, V):
            s = float(np.dot(q, k)) / math.sqrt(len(q))
            new = max(m, s)
            correction = math.exp(m - new)
            total = total * (correction if rescale else 1) + math.exp(s - new)
            acc = acc * correction + math.exp(s - new) * v
            m = new
        out.append(acc / total)
    return np.array(out)


def flash_one(Q, K, V, rows=2, columns=2, is_causal=False):
    """The output is normalised after every tile."""
    n, d = Q.shape
    out, total, m = np.zeros_like(V), np.zeros((n, 1)), -np.inf * np.ones((n, 1))
    for j in range(0, n, columns):
        for i in range(0, n, rows):
            if is_causal and j > i + rows - 1:
                continue
            here = slice(i, i + rows)
            s = Q[here] @ K[j : j + columns].T / np.sqrt(d)
            if is_causal:
                s = np.where(np.arange(n)[here, None] >= np.arange(n)[j : j + columns], s, -np.inf)
            local = s.max(1, keepdims=True)
            p = exp(s - local)
            new = np.maximum(m[here], local)
            old, fresh = exp(m[here] - new), exp(local - new)
            updated = old * total[here] + fresh * p.sum(1, keepdims=True)
            out[here] = (total[here] * old * out[here] + fresh * (p @ V[j : j + columns])) / updated
            total[here], m[here] = updated, new
    return out


def split_keys(Q, K, V, weighted=True):
    parts, logs = [], []
    for k, v in zip(np.array_split(K, 2), np.array_split(V, 2)):
        s = Q @ k.T / np.sqrt(Q.shape[1])
        logs.append(logsumexp(s, axis=1))
        parts.append(np.exp(s - logs[-1][:, None]) @ v)
    whole = np.logaddexp(*logs)
    return sum((np.exp(log - whole)[:, None] if weighted else 0.5) * part for log, part in zip(logs, parts))


def window(Q, K, V, width=2):
    i, j = np.ogrid[: len(Q), : len(K)]
    s = Q @ K.T / np.sqrt(Q.shape[1])
    s[(j > i) | (j <= i - width)] = -np.inf
    return softmax(s) @ V


def tiled_window(Q, K, V, width=2):
    """Some tiles are wholly masked, and the NaN that they give is thrown away."""
    n = len(Q)
    m, total, acc = np.full(n, -np.inf), np.zeros(n), np.zeros(V.shape)
    for j in range(0, n, 2):
        distance = np.subtract.outer(np.arange(n), np.arange(j, j + 2))
        s = np.where((distance >= 0) & (distance < width), Q @ K[j : j + 2].T / np.sqrt(Q.shape[1]), -np.inf)
        new = np.maximum(m, s.max(-1))
        p = np.nan_to_num(np.exp(s - new[:, None]))
        alpha = np.where(np.isfinite(m), np.exp(m - new), 0.0)
        m, total, acc = new, total * alpha + p.sum(-1), acc * alpha[:, None] + p @ V[j : j + 2]
    return acc / total[:, None]


class Cache:
    def __init__(self, length, width):
        self.keys, self.values, self.used = np.empty((length, width)), np.zeros((length, width)), 0

    def append(self, k, v):
        self.keys[self.used], self.values[self.used] = k, v
        self.used += 1


def decoded(Q, K, V, stale=0):
    cache, out = Cache(*K.shape), np.empty_like(V)
    for t in range(len(Q)):
        cache.append(K[t], V[t])
        used = max(1, cache.used - stale)
        out[t] = attention(Q[t : t + 1], cache.keys[:used], cache.values[:used])[0]
    return out


PAGES = np.zeros((3, 2, 2))


def paged(Q, K, V):
    table = np.array([2, 0])
    PAGES[table] = K.reshape(2, 2, -1)
    return attention(Q, np.concatenate([PAGES[page] for page in table]), V)


def heads_by_loop(X, Wq, Wk, Wv):
    return np.hstack([causal(*parts) for parts in zip(*(np.split(X @ W, 2, axis=1) for W in (Wq, Wk, Wv)))])


def heads_by_reshape(X, Wq, Wk, Wv, transposed=True):
    n = len(X)
    out = causal(*((X @ W).reshape(n, 2, -1).transpose(1, 0, 2) for W in (Wq, Wk, Wv)))
    return (out.transpose(1, 0, 2) if transposed else out).reshape(n, -1)


def repeated_heads(Q, K, V):
    return attention(Q, np.repeat(K, 2, axis=0), np.repeat(V, 2, axis=0))


def grouped_heads(Q, K, V):
    s = np.einsum("gruD,gtD->grut", Q.reshape(2, 2, *Q.shape[1:]), K) / np.sqrt(Q.shape[-1])
    return np.einsum("grut,gtD->gruD", softmax(s), V).reshape(Q.shape)


def latent(Q, C, Uk, Uv):
    return attention(Q, C @ Uk, C @ Uv)


def absorbed(Q, C, Uk, Uv, by_latent=False):
    scale = (C if by_latent else Q).shape[-1] ** -0.5
    return softmax((Q @ Uk.T) @ C.T * scale) @ C @ Uv


def sink_column(Q, K, V, sink):
    s = np.concatenate([Q @ K.T, np.broadcast_to(sink, (len(Q), 1))], axis=1)
    return softmax(s)[:, :-1] @ V


def sink_gate(Q, K, V, sink):
    s = Q @ K.T
    return scipy.special.expit(logsumexp(s, axis=1, keepdims=True) - sink) * (softmax(s) @ V)


def linear_parallel(Q, K, V):
    s = np.tril(np.exp(Q) @ np.exp(K).T)
    return s @ V / s.sum(1, keepdims=True)


def linear_recurrent(Q, K, V):
    state = np.cumsum(np.exp(K)[:, :, None] * V[:, None, :], axis=0)
    return np.einsum("nd,nde->ne", np.exp(Q), state) / (np.exp(Q) * np.exp(K).cumsum(0)).sum(1)[:, None]


def alibi(Q, K, V, relative=True):
    n = len(Q)
    bias = 0.25 * (np.arange(n) - relative * np.arange(n)[:, None])
    return softmax(np.where(np.tri(n) > 0, Q @ K.T + bias, -np.inf)) @ V


def normed(Q, K, V, eps=1e-6):
    return attention(*(x / np.sqrt(np.mean(x**2, -1, keepdims=True) + eps) for x in (Q, K)), V)


def normed_by_einsum(Q, K, V):
    return attention(*(x * (np.einsum("nd,nd->n", x, x)[:, None] / 2 + 1e-6) ** -0.5 for x in (Q, K)), V)


def guarded_sum(Q, K, V):
    s = Q @ K.T / np.sqrt(Q.shape[1])
    p = np.exp(s - s.max(1, keepdims=True))
    return p @ V / (p.sum(1, keepdims=True) + 1e-9)


def clipped(Q, K, V):
    return softmax(np.clip(Q @ K.T / np.sqrt(Q.shape[1]), -50, 50)) @ V


def wrong_axis(Q, K, V):
    return softmax(Q @ K.T / np.sqrt(Q.shape[1]), axis=0) @ V


def branching_online(Q, K, V):
    s = K @ Q[0] / np.sqrt(Q.shape[1])
    m, total, acc = -np.inf, 0.0, np.zeros(V.shape[1])
    for j in range(len(s)):
        if s[j] > m:
            total, acc, m = total * np.exp(m - s[j]) + 1, acc * np.exp(m - s[j]) + V[j], s[j]
        else:
            total += np.exp(s[j] - m)
            acc += np.exp(s[j] - m) * V[j]
    return (acc / total)[None]


def tiled_with_floor(
    Q,
    K,
    V,
):
    (n, d), floor = Q.shape, np.finfo(np.float32).min
    m, total, acc = np.full((n, 1), floor), np.zeros((n, 1)), np.zeros_like(V)
    for j in reversed(range(0, n, 2)):
        s = np.where(np.arange(n)[:, None] >= np.arange(j, j + 2), Q @ K[j : j + 2].T / np.sqrt(d), floor)
        new = np.maximum(m, s.max(1, keepdims=True))
        p, alpha = np.exp(s - new), np.exp(m - new)
        m, total, acc = new, alpha * total + p.sum(1, keepdims=True), alpha * acc + p @ V[j : j + 2]
    return acc / total


def rescaling_if_needed(Q, K, V, forget=False):
    m, total, acc = -np.inf, 0.0, np.zeros(V.shape[1])
    for j in range(0, len(K), 2):
        s = K[j : j + 2] @ Q[0] / np.sqrt(Q.shape[1])
        new = max(m, s.max())
        if new > m:
            total *= 1 if forget else np.exp(m - new)
            acc *= np.exp(m - new)
        m, total, acc = new, total + np.exp(s - new).sum(), acc + np.exp(s - new) @ V[j : j + 2]
    return acc[None] / total


def with_assertions(Q, K, V):
    p = np.apply_along_axis(softmax, 1, Q @ K.T / np.sqrt(Q.shape[1]))
    assert isinstance(p, np.ndarray) and not np.isnan(p).any() and np.all(p >= 0) and np.allclose(p.sum(1), 1)
    return p @ V


def by_distance(Q, K, V):
    return softmax(-(np.linalg.norm(Q[:, None] - K, axis=-1) ** 2)) @ V


STEP = [(1, 2), (6, 2), (6, 2)]
FOUR, SIX = [(4, 2)] * 3, [(6, 3)] * 3
WEIGHTS, LATENT = [(3, 3), (3, 4), (3, 4), (3, 4)], [(2, 2), (3, 3), (3, 2), (3, 2)]

PAIRS = {
    "finfo-min": (causal, multiplied_mask, FOUR, True),
    "finfo-min-64": (causal, partial(multiplied_mask, dtype=np.float64), FOUR, True),
    "finfo-min-16": (causal, partial(multiplied_mask, dtype=np.float16), FOUR, False),
    "mask-1e9": (causal, partial(causal, fill=-1e9), FOUR, False),
    "mask-1e30": (causal, partial(causal, fill=-1e30), FOUR, False),
    "mask-off-by-one": (causal, partial(causal, diagonal=2), FOUR, False),
    "masked-after": (causal, masked_after, FOUR, True),
    "not-renormalised": (causal, partial(masked_after, renormalise=False), FOUR, False),
    "scalar-loops": (attention, scalar_loops, FOUR, True),
    "sum-not-rescaled": (attention, partial(scalar_loops, rescale=False), FOUR, False),
    "flash-one": (attention, flash_one, SIX, True),
    "flash-one-causal": (causal, partial(flash_one, is_causal=True), SIX, True),
    "split-keys": (attention, split_keys, [(2, 2), (5, 2), (5, 2)], True),
    "splits-averaged": (attention, partial(split_keys, weighted=False), FOUR, False),
    "tiled-window": (window, tiled_window, SIX, True),
    "window-too-wide": (window, partial(tiled_window, width=3), FOUR, False),
    "cache-class": (causal, decoded, FOUR, True),
    "stale-cache": (causal, partial(decoded, stale=1), FOUR, False),
    "paged": (attention, paged, FOUR, True),
    "heads": (heads_by_loop, heads_by_reshape, WEIGHTS, True),
    "heads-not-transposed": (heads_by_loop, partial(heads_by_reshape, transposed=False), WEIGHTS, False),
    "grouped": (repeated_heads, grouped_heads, [(4, 2, 2), (2, 3, 2), (2, 3, 2)], True),
    "latent": (latent, absorbed, LATENT, True),
    "latent-wrong-scale": (latent, partial(absorbed, by_latent=True), LATENT, False),
    "sink": (sink_column, sink_gate, [*FOUR, (1,)], True),
    "linear": (linear_parallel, linear_recurrent, FOUR, True),
    "alibi": (alibi, partial(alibi, relative=False), FOUR, True),
    "normed": (normed, normed_by_einsum, [(3, 2)] * 3, True),
    "other-epsilon": (normed, partial(normed, eps=1e-5), [(3, 2)] * 3, False),
    "guarded-sum": (attention, guarded_sum, FOUR, False),
    "clipped": (attention, clipped, FOUR, False),
    "wrong-axis": (attention, wrong_axis, FOUR, False),
    "branching": (attention, branching_online, [(1, 2), (4, 2), (4, 2)], True),
    "rescaling-if-needed": (attention, rescaling_if_needed, STEP, True),
    "rescaling-forgets": (attention, partial(rescaling_if_needed, forget=True), STEP, False),
    "assertions": (attention, with_assertions, FOUR, True),
    "distance": (by_distance, lambda Q, K, V: softmax(2 * Q @ K.T - (K**2).sum(1)) @ V, FOUR, True),
    "tiled-with-floor": (causal, tiled_with_floor, FOUR, True),
}
