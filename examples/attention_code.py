"""Causal attention in two ways, for `proofs-check equivalent`."""

import numpy as np


def causal(Q, K, V):
    scores = np.where(np.tri(len(Q), dtype=bool), Q @ K.T / np.sqrt(Q.shape[1]), -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights @ V / weights.sum(axis=1, keepdims=True)


def tiled(Q, K, V, tile=2):
    """One pass over the keys, with a running maximum and a running sum."""
    n, d = Q.shape
    peak, total, output = np.full((n, 1), -np.inf), np.zeros((n, 1)), np.zeros_like(V)
    for start in range(0, n, tile):
        scores = Q @ K[start : start + tile].T * d**-0.5
        scores[np.arange(n)[:, None] < np.arange(n)[start : start + tile]] = -np.inf
        new_peak = np.maximum(peak, scores.max(axis=1, keepdims=True))
        weights, shrink = np.exp(scores - new_peak), np.exp(peak - new_peak)
        total = shrink * total + weights.sum(axis=1, keepdims=True)
        output = shrink * output + weights @ V[start : start + tile]
        peak = new_peak
    return output / total
