"""method="isolate" on Gaussian models: how often, how well, at what cost, and where it stops.

Usage: python benchmarks/isolate.py [gaussian] [large] [limits]
"""

import statistics
import sys
import time
import tracemalloc

import numpy as np

import exactattn as ea


def altered(dim, heads, seed, *, scale=1.0, faint=1.0, apart=None, biases=False):
    W, v = ea.Attention.gaussian(dim, heads, seed).to_numpy()
    v[0] *= faint
    if apart is not None:
        W[1] = W[0] + apart * W[1]
    b = np.random.default_rng([seed, 1]).standard_normal((heads, dim)) * biases
    return ea.Attention(list(zip(scale * W, v, b)))


def row(label, dim, heads, precision, seeds, *, noise=0, max_token=None, **changes):
    """Each seed ends with every head found, with a RecoveryError, or with a wrong number of heads."""
    errors, ratios, queries, miscounted, start = [], [], [], 0, time.process_time()
    for seed in range(seeds):
        hidden = altered(dim, heads, seed, **changes)
        oracle = hidden.oracle(precision).noisy(noise, seed=seed) if noise else hidden.oracle(precision)
        try:
            result = ea.recover(
                oracle, dim, max_heads=16, seed=seed, max_token=max_token, biases="biases" in changes
            )
        except ea.RecoveryError:
            continue
        if len(result.model.heads) != heads:
            miscounted += 1
            continue
        errors.append(float(ea.parameter_distance(result.model, hidden)))
        queries.append(result.queries)
        if errors[-1]:
            ratios.append(float(result.error) / errors[-1])
    cells = [
        label,
        precision,
        f"{len(errors)}/{seeds}" + (f", {miscounted} miscounted" if miscounted else ""),
    ]
    if ratios:
        cells += [f"{statistics.median(errors):.1e}", f"{max(errors):.1e}"]
        cells += [
            f"{min(ratios):.2g}–{max(ratios):.2g}",
            f"{statistics.median_low(queries):,}",
            f"{max(queries):,}",
        ]
    cells += [""] * (8 - len(cells)) + [f"{(time.process_time() - start) / seeds:.2f}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def header():
    print(
        "\n| Model | Format | Recovered | Median error | Worst | Estimate / error | Queries | Most | CPU s |"
    )
    print("|---" * 9 + "|")


def gaussian():
    header()
    for dim, heads in [(3, 2), (3, 4), (3, 8), (8, 4), (8, 6)]:
        row(f"({dim},{heads})", dim, heads, "float64", 100)
    row("(8,4)", 8, 4, "float32", 100)
    row("(64,8)", 64, 8, "float64", 3)


def large():
    print("\n| Model | Parameters | Queries for each parameter | Peak bytes for each parameter |")
    print("|---" * 4 + "|")
    for dim in (16, 32, 64):
        oracle, parameters = ea.Attention.gaussian(dim, 8).oracle("float64"), 8 * dim * (dim + 1)
        tracemalloc.start()
        result = ea.recover(oracle, dim, max_heads=16)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| ({dim},8) | {parameters:,} | {result.queries / parameters:.2f} | {peak / parameters:.0f} |")


def limits():
    header()
    for precision in ("float64", "float32"):
        for scale in (1e-3, 1e3):
            row(f"W × {scale:g}", 8, 4, precision, 10, scale=scale)
    for precision, sizes in (("float64", (1e-4, 1e-10, 1e-12, 1e-14)), ("float32", (1e-2, 1e-4, 1e-5, 1e-7))):
        for faint in sizes:
            row(f"one v × {faint:g}", 8, 4, precision, 10, faint=faint)
    for precision, gaps in (("float64", (1e-2, 1e-3, 1e-4, 1e-5)), ("float32", (1e-1, 1e-2))):
        for apart in gaps:
            row(f"two W {apart:g} apart", 8, 4, precision, 10, apart=apart)
    for noise in (1e-6, 1, 1e4):
        row(f"noise {noise:g}", 8, 4, "float64", 10, noise=noise)
    for noise in (1e-6, 1e-4, 1e-2):
        row(f"noise {noise:g}, biases", 8, 4, "float64", 10, noise=noise, biases=True)
    for cap in (1000, 100, 50, 20):
        row(f"max_token {cap}", 8, 4, "float64", 10, max_token=cap)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["gaussian", "large", "limits"]:
        {"gaussian": gaussian, "large": large, "limits": limits}[part]()
