"""The front ends are trusted, so each operation is held against NumPy or torch, on balls and on symbols."""

# The tables of operations are text, which names some of the imports.
# ruff: noqa: E501, F401

import math

import numpy as np
import pytest
import scipy.special
import torch
import torch.nn.functional as F

import exactattn as ea
from exactattn.front_ends.torch_rules import RULES
from proofs_check.engine.equivalence_gaps import Gaps
from proofs_check.engine.equivalence_tracing import Side, trace_pair, variables_for

MASK = np.array([[True, False, True], [False, True, True]])
KEEP, PLACES = torch.tensor(MASK), torch.tensor([[2, 0], [1, 2]])

# x and y have the shape (2, 3). Each line gives one array or several.
IN_NUMPY = """
x + y, x - 2, 0.1 * x, x / (y * y + 1), -x, abs(x), x**3, 2.0**x, (x * x + 1) ** -0.5, np.square(x)
np.exp(x), np.exp2(x), np.expm1(x), np.tanh(x), np.sin(x), np.cos(x), np.logaddexp(x, y), np.sign(x)
np.log(x + 3), np.log2(x + 3), np.log1p(x * x), np.sqrt(x + 3), np.reciprocal(x + 3)
np.maximum(x, y), np.minimum(x, 0), np.clip(x, -0.5, 0.25), x.clip(min=0), np.where(x > y, x, 1.5)
x * (x > 0), (x >= y).astype(float), np.where((x > 0) & ~(y > 0), x, y), x * (x == x.max())
x.sum(), x.sum(0), np.sum(x, axis=(0, 1)), x.mean(-1, keepdims=True), x.prod(1), x.max(1), np.amin(x, 0)
x.var(1), np.std(x, axis=0, ddof=1), np.linalg.norm(x, axis=1), np.max(x, axis=1, initial=0.25)
x.cumsum(), np.cumsum(x, 1), np.cumprod(x, 0), np.maximum.accumulate(x, 1), np.logaddexp.reduce(x, 1)
x @ y.T, x[0] @ y.T, x[0] @ y[1], np.dot(x.T, y), np.outer(x, y), np.tensordot(x, y, (1, 1)), MASK @ x.T
np.einsum("ij,kj->ki", x, y, optimize=True), np.einsum("...j,...j", x, y), x[None, None] @ np.stack([y.T] * 2)
x.T, x.mT, x.reshape(3, -1), x.flatten(), x.swapaxes(0, 1), np.moveaxis(x[None], 0, 2), x[:, None].squeeze(1)
x[::-1, 1:], x[MASK], x[[1, 0], [2, 2]], np.take(x, [2, 0], 1), np.take_along_axis(x, MASK * 1, 1)
np.concatenate([x, np.ones((2, 1))], 1), np.stack([x, y], -1), np.vstack([x, y[0]]), np.append(x, y, axis=0)
np.tile(x, 2), x.repeat(2, 0), np.roll(x, 1, 1), np.flip(x), np.tril(x), np.triu(x, 1), np.diag(x[0])
np.pad(x, ((1, 0), (0, 2)), constant_values=3.0), np.split(x, [1], 1)[1], np.broadcast_to(x, (2, 2, 3))
np.array([x[0, 0], 1.0]), np.asarray([x, y]), np.full((2, 3), x[0]), np.zeros_like(x) + np.ones_like(y)
np.apply_along_axis(np.cumsum, 0, x), np.apply_along_axis(np.max, 1, x), np.linalg.norm(x, axis=0) ** 2
x * np.isclose(x, y, 0.5, 0.1), x * np.allclose(x, y, atol=3), x * np.isclose(np.where(MASK, x, np.inf), np.inf)
np.sum(x, 1, where=MASK), x.max(0, where=MASK, initial=-np.inf), np.min(x, where=MASK, initial=9), np.vecdot(x, y)
np.sort(x[0]), x[0][x[0].argmax()], y[0][np.argsort(x[0])], y[1, np.argmin(x[0])]
np.exp(np.where(MASK, x, -np.inf)), np.tanh(np.where(MASK, x, -np.inf) / 2), np.maximum(x, -np.inf), x / np.inf
np.nan_to_num(np.where(MASK, x, np.inf) - np.inf, neginf=2.0), np.where(MASK, x, -np.inf).max(0)
np.exp(np.where(x[0] > 0, y[0], -np.inf)), np.exp(x + np.where(MASK, 0, -np.inf)), np.exp(-np.inf * (x * x + 1)[0, 0])
scipy.special.softmax(x), scipy.special.log_softmax(x, 1), scipy.special.erf(x), scipy.special.expit(x)
scipy.special.softmax(np.where(MASK, x, -np.inf), 1), scipy.special.logsumexp(np.where(MASK, x, -np.inf), 0)
math.exp(x[0, 0]), math.log(x[0, 1] + 3, 2), math.sqrt(x[0, 0].item() + 3), max(x[0]), min(0, float(y[0, 0]))
"""
IN_TORCH = """
x + y, torch.add(x, y, alpha=3), torch.sub(x, y, alpha=2), 1 - x, 0.1 * x, x / (y * y + 1), -x, x.abs(), x**3, 2**x
x.exp(), x.exp2(), x.expm1(), x.tanh(), x.sin(), x.cos(), x.erf(), x.sigmoid(), x.sign(), torch.logaddexp(x, y)
(x + 3).log(), (x + 3).log2(), (x + 3).log10(), (x * x).log1p(), (x + 3).sqrt(), (x + 3).rsqrt(), 1 / (x + 3)
torch.addcmul(x, x, y, value=2), torch.addcdiv(x, x, y + 3, value=2), torch.lerp(x, y, 0.25)
x.relu(), F.silu(x), F.gelu(x), F.gelu(x, approximate="tanh"), F.elu(x, 2.0), F.softplus(x, 2), F.leaky_relu(x)
F.logsigmoid(x), x.clamp(-0.5, 0.25), x.clamp(max=0), x.clamp_min(0), x.clamp_max(0), torch.max(x, y), x.minimum(y)
torch.where(x > y, x, 1.5), x * (x <= 0), (x >= y).float(), x.masked_fill((x < 0) | ~(y != 0), 2), x * (x == x.max())
torch.logical_and(x > 0, y > 0) * x, torch.logical_or(x > 0, y > 0).logical_not() * x, ((x > 0) & (y > 0)) * x
(x > 0).all(1) * y[:, 0], (x > 0).any(0) * y[0]
x.sum(), x.sum(0), x.mean((0, 1), keepdim=True), x.prod(1), x.amax(1), x.amin(), x.min(0).values, x.logsumexp(1)
x.var(1), x.std(0, correction=0), x.norm(dim=1), x.norm(1), F.normalize(x), F.cosine_similarity(x, y)
x.cumsum(1), x.cumprod(0), x.logcumsumexp(1), x.softmax(0), x.log_softmax(-1)
F.layer_norm(x, (3,), y[0], y[1]), F.rms_norm(x, (3,), y[0], 1e-6), F.linear(x, y, y[:, 0])
x @ y.T, x[0] @ y.T, x @ y[0], x[0] @ y[1], torch.einsum("ij,kj->ki", x, y), torch.addmv(y[:, 0], x, y[0])
torch.baddbmm(x[None, :, :2], x[None], y.T[None], beta=0.5, alpha=2), x[None, None] @ torch.stack([y.T] * 2)
x.T.reshape(-1), x.unsqueeze(0).expand(2, -1, -1), x.unfold(1, 2, 1), x.diagonal(), x.chunk(2, 1)[1], x.unbind()[1]
x[KEEP], x[:, [2, 0]], x.gather(1, PLACES), x.index_select(1, PLACES[0]), F.embedding(PLACES, x.T), x.take(PLACES)
torch.cat([x, KEEP, torch.ones(2, 1)], 1), x.repeat(2, 1), x.repeat_interleave(2, 1), x.roll(1, 1), x.flip(0)
x.tril(), x.triu(1), torch.diag_embed(x), F.pad(x, (1, 2), value=3.0), x.scatter(1, PLACES, y), x.scatter(1, PLACES, 2.5)
x.index_fill(1, PLACES[0], 4.0), x.masked_scatter(KEEP, y), x.clone().fill_(y[0, 0]), x.clone().zero_() + y
x[0].sort().values, y[0][x[0].argmax()], y[1][x[0].argmin()], y[0][x[0].max(0).indices], y[0][x[0].topk(2).indices]
x.masked_fill(KEEP, -math.inf).exp(), x.masked_fill(KEEP, -math.inf).sigmoid(), x.masked_fill(~KEEP, -math.inf).softmax(1)
x.masked_fill(KEEP, math.nan).nan_to_num(2.0), x.masked_fill(KEEP, -math.inf).isneginf() * x
x.masked_fill(KEEP, math.inf).isinf() * x, x.masked_fill(KEEP, math.nan).isnan() * x, x.isfinite() * x
F.scaled_dot_product_attention(x, y, y, KEEP[:, :2] & KEEP[:, :1]), F.scaled_dot_product_attention(x, y, y, x[:, :2], scale=3)
torch.view_as_real(torch.view_as_complex(x[:, :2].contiguous()) * torch.view_as_complex(y[:, 1:].clone()))
torch.tensor([x[0, 0], y[0, 1]]), max(x[0, 0], y[0, 0], 0.25), x * math.exp(y[0, 0].item()), torch.mul(x, y, out=x.clone())
"""


def writes(x, y):
    """Views see what is written, and lone numbers do not."""
    first, row = x[0, 0] + 0, x[0]
    kept = first
    x *= 2
    x[:, 1:] += y[:, :2]
    row -= 1
    y[x > 0] = 3.0
    x[[1, 0], [0, 2]] = y[0, :2]
    first += 1
    return x, y, row, kept


def cases(text, library):
    lines = text.strip().splitlines()
    functions = [eval(f"lambda x, y: ({line})") for line in lines]
    return [pytest.param(f, library, id=f"{library}-{k}") for k, f in enumerate([*functions, writes])]


CASES = cases(IN_NUMPY, "numpy") + cases(IN_TORCH, "torch")


@pytest.mark.parametrize(("function", "library"), CASES)
def test_enclosures_hold_what_floats_give(function, library):
    convert = torch.tensor if library == "torch" else np.array
    for seed in range(2):
        arrays = np.random.default_rng(seed).uniform(-1, 1, (2, 2, 3))
        with np.errstate(all="ignore"):
            expected = function(*map(convert, arrays))
        found = ea.enclose(function, *map(convert, arrays))
        pairs = zip(expected, found, strict=True) if isinstance(expected, tuple) else [(expected, found)]
        for floats, balls in pairs:
            assert np.shape(balls) == tuple(np.shape(floats))
            tolerance = 1e-6 if getattr(floats, "dtype", None) is torch.float32 else 1e-12
            np.testing.assert_allclose(
                np.array(balls, dtype=float),
                np.array(floats.tolist() if hasattr(floats, "tolist") else floats),
                atol=tolerance,
            )


@pytest.mark.parametrize(("function", "library"), CASES)
def test_expressions_give_what_floats_give(function, library):
    sides = [Side(function, torch.float64 if library == "torch" else None)] * 2
    gaps = Gaps(sides, trace_pair(sides, variables_for(function, [(2, 3)] * 2)), seed=1)
    gaps.compare_with_floats()  # It raises on a difference.
    assert gaps.tried >= 3 and not gaps.seen


def test_every_rule_for_torch_is_tried(monkeypatch):
    used = set()
    for name, rule in RULES.items():
        monkeypatch.setitem(
            RULES, name, lambda *a, name=name, rule=rule, **k: used.add(name) or rule(*a, **k)
        )
    for case in cases(IN_TORCH, "torch"):
        trace_pair([Side(case.values[0], torch.float64)] * 2, variables_for(case.values[0], [(2, 3)] * 2))
    assert set(RULES) - used == set()
