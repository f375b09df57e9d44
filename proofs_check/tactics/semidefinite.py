"""A small interior-point method, which finds Gram matrices as far inside the semidefinite cone as it can."""

from __future__ import annotations

from typing import Any

import numpy as np

from proofs_check.checker.limits import spend

Matrix = Any

_ITERATIONS = 40
_ACCURACY = 1e-11


def most_definite(blocks: list[Matrix], target: Matrix) -> tuple[float, list[Matrix]] | None:
    """Symmetric X with Σ ⟨blocks[k][i], X[k]⟩ = target[i], whose least eigenvalue is greatest, up to 1."""
    sizes = [block.shape[1] for block in blocks]
    flat = np.hstack([block.reshape(len(target), -1) for block in blocks])
    spend(flat.size * min(flat.shape) // 8000)
    left, values, right = np.linalg.svd(flat, full_matrices=False)
    rank = int((values > 1e-10 * values[0]).sum())
    rows, b = right[:rank], left[:, :rank].T @ target / values[:rank]
    if not np.allclose(flat @ (rows.T @ b), target, atol=1e-9):
        return None
    parts = np.split(rows, np.cumsum([n * n for n in sizes])[:-1], axis=1)
    A = [part.reshape(rank, n, n) for part, n in zip(parts, sizes)]
    # With X = Y + (1 − τ)·I, both Y and τ lie in cones, and τ is to be least.
    traces = np.sum([np.trace(a, axis1=1, axis2=2) for a in A], axis=0)
    costs = [*(1e-9 * np.eye(n) for n in sizes), np.eye(1)]
    *found, slack = _minimised([*A, -traces.reshape(rank, 1, 1)], b - traces, costs)
    least = 1 - float(slack[0, 0])
    return least, [Y + least * np.eye(len(Y)) for Y in found]


def _minimised(A: list[Matrix], b: Matrix, C: list[Matrix]) -> list[Matrix]:
    """The primal-dual method of Helmberg, Kojima and Monteiro, from a start that need not be feasible."""
    X, Z = ([10 * np.eye(len(c)) for c in C] for _ in "XZ")
    y, order, centring = np.zeros(len(b)), sum(map(len, C)), 0.3
    for _ in range(_ITERATIONS):
        spend(60 * len(A) + sum(a.size for a in A) * len(b) // 20000)
        gap = sum(np.vdot(x, z) for x, z in zip(X, Z)) / order
        if not _ACCURACY < gap < 1e12:
            break
        try:
            dX, dy, dZ = _direction(A, b, C, X, y, Z, centring * gap)
            primal, dual = _step_length(X, dX), _step_length(Z, dZ)
        except np.linalg.LinAlgError:
            break
        X, y = [x + primal * d for x, d in zip(X, dX)], y + dual * dy
        Z, centring = [z + dual * d for z, d in zip(Z, dZ)], max(0.1, (1 - min(primal, dual)) ** 2)
    return X


def _direction(
    A: list[Matrix], b: Matrix, C: list[Matrix], X: list[Matrix], y: Matrix, Z: list[Matrix], aim: float
) -> tuple[list[Matrix], Matrix, list[Matrix]]:
    inverses, rows = [np.linalg.inv(z) for z in Z], [a.reshape(len(b), -1) for a in A]
    misses = [c - z - (y @ row).reshape(c.shape) for c, z, row in zip(C, Z, rows)]
    schur = sum(row @ (x @ a @ w).reshape(len(b), -1).T for row, a, x, w in zip(rows, A, X, inverses))
    pull = b - sum(row @ (aim * w - x @ r @ w).ravel() for row, x, r, w in zip(rows, X, misses, inverses))
    dy = np.linalg.solve(schur, pull)
    dZ = [r - (dy @ row).reshape(r.shape) for r, row in zip(misses, rows)]
    dX = [aim * w - x - x @ d @ w for x, d, w in zip(X, dZ, inverses)]
    return [(d + d.T) / 2 for d in dX], dy, dZ


def _step_length(points: list[Matrix], directions: list[Matrix]) -> float:
    least = 0.0
    for point, direction in zip(points, directions):
        root = np.linalg.inv(np.linalg.cholesky(point))
        least = min(least, float(np.linalg.eigvalsh(root @ direction @ root.T)[0]))
    return min(1.0, -0.95 / least) if least < 0 else 1.0
