# %% [markdown]
# # 10. Is my attention code right?
#
# **A fast attention kernel looks nothing like the formula. How can we know that it computes the same thing?**
#
# We follow one token as it attends to $n$ others. It has a vector $z$ of $n$ scores and a vector $v$ of $n$
# values, and it should return
#
# $$\sum_i \operatorname{softmax}(z)_i\, v_i = \frac{\sum_i e^{z_i - M}\, v_i}{\sum_i e^{z_i - M}}.$$
#
# The number $M$ cancels, so it can be anything. Code takes the largest score, so that no exponential
# overflows. A *tiled* kernel reads the scores a few at a time, in *tiles*, and never holds them all. So it
# has to start before it knows the largest.

# %%
import matplotlib.pyplot as plt
import numpy as np
from answers import check_answer

import exactattn as ea
from proofs_check import equivalent


def plain(z, v):
    terms = np.exp(z - z.max())
    return terms @ v / terms.sum()


# %% [markdown]
# ## Two tiles, by hand
#
# The kernel keeps three numbers: the largest score so far, and the numerator and denominator above with that
# score as $M$. When a tile raises the largest score from $M$ to $M'$, it multiplies both sums by $e^{M - M'}$
# before it adds the new terms.
#
# Take tiles of one token, with the scores 0, 1 and the values 3, 5. After the first tile, $M = 0$, the
# numerator is 3 and the denominator is 1. The second tile raises $M$ to 1, so the sums shrink to $3/e$ and
# $1/e$, and then gain 5 and 1. The result is $(3/e + 5)/(1/e + 1)$. Here is the kernel, in ordinary NumPy.


# %%
def tiled(z, v, size=2):
    top, numerator, denominator = -np.inf, 0.0, 0.0
    for start in range(0, len(z), size):
        scores, values = z[start : start + size], v[start : start + size]
        new_top = np.maximum(top, scores.max())
        shrink, terms = np.exp(top - new_top), np.exp(scores - new_top)
        numerator = shrink * numerator + terms @ values
        denominator = shrink * denominator + terms.sum()
        top = new_top
    return numerator / denominator


z, v = np.array([0.0, 1.0]), np.array([3.0, 5.0])
by_hand = (3 / np.e + 5) / (1 / np.e + 1)
print(f"by hand {by_hand:.12f}   tiled {tiled(z, v, size=1):.12f}   plain {plain(z, v):.12f}")
assert np.allclose([tiled(z, v, size=1), plain(z, v)], by_hand)

# %% [markdown]
# ## The usual test
#
# The usual test draws random inputs, and compares the results up to a tolerance. We use five tokens, so that
# the last tile is incomplete, and we are stricter than most: 10,000 inputs, and a tolerance of $10^{-9}$.

# %%
samples = np.random.default_rng(0).standard_normal((10_000, 2, 5))


def float_test(kernel):
    worst = max(abs(kernel(z, v) - plain(z, v)) for z, v in samples)
    print(f"{kernel.__name__}: the largest difference on {len(samples):,} random inputs is {worst:.0e}")
    return worst < 1e-9


assert float_test(tiled)

# %% [markdown]
# ## A proof
#
# `equivalent` takes two functions and the shape of each argument. It runs both, unchanged, on symbols in
# place of floats. That gives two formulas, and it tries to prove them equal for *all* real inputs of those
# shapes.

# %%
shapes = [(5,), (5,)]
result = equivalent(plain, tiled, shapes)
print(result)
assert result.verdict == "proved" and result.checked

# %% [markdown]
# The proof needs no cases on which score is the largest. Since $e^{z_i - M}\,e^{M - M'} = e^{z_i - M'}$, each
# running maximum cancels, whatever it is.
#
# The same works for whole matrices. Let the rows of $Q$, $K$ and $V$ be the query, key and value vectors of
# the tokens. We build causal attention, in which token $i$ sees the tokens up to itself, from our kernel. The
# reference hides the later tokens with a triangle of ones. Both divide the scores by $\sqrt d$, for vectors
# of $d$ entries.


# %%
def causal_tiled(Q, K, V):
    scores = Q @ K.T / np.sqrt(Q.shape[1])
    return np.stack([tiled(scores[i, : i + 1], V[: i + 1]) for i in range(len(Q))])


def causal_reference(Q, K, V):
    scores = Q @ K.T / np.sqrt(Q.shape[1])
    terms = np.exp(scores) * np.tri(len(Q))
    return terms / terms.sum(axis=1, keepdims=True) @ V


result = equivalent(causal_reference, causal_tiled, [(4, 2), (4, 2), (4, 2)])
print(result)
assert result.verdict == "proved"

# %% [markdown]
# ## A bug that the test misses
#
# A colleague dislikes infinities, and starts the largest score at 0. To be safe from dividing by zero, they
# also add $10^{-12}$ to the denominator. Both changes look harmless, and the test passes.


# %%
def cautious(z, v, size=2):
    top, numerator, denominator = 0.0, 0.0, 0.0
    for start in range(0, len(z), size):
        scores, values = z[start : start + size], v[start : start + size]
        new_top = np.maximum(top, scores.max())
        shrink, terms = np.exp(top - new_top), np.exp(scores - new_top)
        numerator = shrink * numerator + terms @ values
        denominator = shrink * denominator + terms.sum()
        top = new_top
    return numerator / (denominator + 1e-12)


assert float_test(cautious)

# %% [markdown]
# `equivalent` refutes it. That alone is no surprise, since the $10^{-12}$ changes every result a little. But
# it also searches for an input with a *large* gap.

# %%
bug = equivalent(plain, cautious, shapes)
print(bug)
assert bug.verdict == "refuted" and bug.gap > 0.1

# %% [markdown]
# The witness is an ordinary input, so we can replay it in floats, and keep it as a test. To see which
# function is right, `ea.enclose` runs code without rounding, and returns a ball that is certain to hold the
# true result.

# %%
z, v = (np.array(bug.witness[name], dtype=float) for name in ("z", "v"))
print(f"plain {plain(z, v):.6f}   tiled {tiled(z, v):.6f}   cautious {cautious(z, v):.6f}")
print("true value:", ea.enclose(plain, z, v, digits=10))
assert abs(cautious(z, v) - plain(z, v)) > 0.1 and z.max() < -20

# %% [markdown]
# All the scores of the witness are far below 0. The running maximum then stays at 0, every term is tiny, and
# the $10^{-12}$ swamps the true denominator. It acts as an extra token with the value 0 and the score
# $\ln 10^{-12} \approx -27.6$.
#
# Adding the same number to all scores should change nothing. The figure does that to one input, and shows why
# random tests were blind.

# %%
z, v = np.array([0.0, -1.0, -0.5, -2.0, -1.5]), np.array([1.0, 2.0, 0.0, 1.0, 3.0])
shifts = np.linspace(-45, 10, 221)
tested = samples[:, 0].max(axis=1)

_, ax = plt.subplots(figsize=(7, 3.6), layout="constrained")
ax.axvspan(tested.min(), tested.max(), color="0.88", label="all 10,000 tests")
ax.plot(shifts, [tiled(z + s, v) for s in shifts], color="#E69F00", linewidth=4, label="tiled")
ax.plot(shifts, [cautious(z + s, v) for s in shifts], color="#0072B2", label="cautious")
ax.set(xlabel="largest score", ylabel="output", xlim=(-45, 10))
ax.legend(loc="lower center")
plt.show()

# %% [markdown]
# ## What a proof does not say
#
# The proof is about real numbers, and floats can still overflow. Leaving out the maximum altogether gives the
# same function of real numbers, and a useless program.


# %%
def naive(z, v):
    return np.exp(z) @ v / np.exp(z).sum()


result = equivalent(plain, naive, shapes)
with np.errstate(over="ignore", invalid="ignore"):
    overflowed = naive(z + 1000, v)
print(f"verdict: {result.verdict}")
print(f"With scores near 1000, plain gives {plain(z + 1000, v):.6f} and naive gives {overflowed}.")
assert result.verdict == "proved" and np.isnan(overflowed)

# %% [markdown]
# ## What we know
#
# - **Proved, for all real inputs of these shapes:** the tiled kernel equals the plain formula, on five
#   scores, and as causal attention on four tokens.
# - **Refuted, with a witness:** the cautious kernel.
# - **Not covered:** other shapes, rounding and overflow. Choose shapes that reach every branch of your code,
#   and keep your float tests. The command `exactattn audit` searches for inputs on which rounding hurts most.
#
# `equivalent` also takes PyTorch functions and modules, with `library="torch"`.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Another colleague prevents overflow by clipping the scores, as in `clipped` below. It passes the float test.
# Find a pair `(z, v)` of lists on which it is wrong by more than 0.1. Try by hand first, and then with
# `equivalent`.


# %%
def clipped(z, v):
    terms = np.exp(np.clip(z, -50, 50))
    return terms @ v / terms.sum()


assert float_test(clipped)

# %% [markdown] tags=["solution"]
# **Solution.** Clipping makes all scores above 50 equal. The scores 60 and 50 should give nearly all of the
# weight to the first token, but after clipping the two share it. With the values 1 and 0, the output is 1/2
# where it should be nearly 1.

# %% tags=["solution"]
answer = ([60, 50], [1, 0])
print(equivalent(plain, clipped, [(2,), (2,)]))


# %%
def is_far_off(kernel, pair):
    z, v = (np.array(entries, dtype=float) for entries in pair)
    return abs(kernel(z, v) - plain(z, v)) > 0.1


check_answer(
    answer, lambda pair: is_far_off(clipped, pair), "Which different scores does clipping make equal?"
)

# %% [markdown]
# ### Exercise 2
#
# Two processors can each take a part of the tokens. Each returns its own output, and the logarithm of its
# denominator, $L = \ln \sum_i e^{z_i}$. Write a function `answer(first, first_log, second, second_log)` that
# merges the two outputs. The check tries to prove it right.

# %% [markdown] tags=["solution"]
# **Solution.** A part's numerator is its output times $e^L$, and its denominator is $e^L$. Adding the
# numerators and the denominators gives a weighted mean of the two outputs. So the merge is itself attention,
# with the two logarithms as scores and the two outputs as values.


# %% tags=["solution"]
def answer(first, first_log, second, second_log):
    return plain(np.stack([first_log, second_log]), np.stack([first, second]))


# %%
def merges_rightly(merge):
    def part(z, v):
        return plain(z, v), np.log(np.exp(z).sum())

    def in_two_parts(z, v):
        return merge(*part(z[:2], v[:2]), *part(z[2:], v[2:]))

    return equivalent(plain, in_two_parts, [(4,), (4,)]).verdict == "proved"


check_answer(answer, merges_rightly, "Recover each part's numerator and denominator.")

# %% [markdown]
# ### Exercise 3
#
# The kernel `hasty` has a real bug, yet `equivalent` proves it right on four tokens. Find a number of tokens,
# from 2 to 8, at which it is refuted. What does that teach about choosing shapes?


# %%
def hasty(z, v):
    end = 2 * (len(z) // 2)
    return tiled(z[:end], v[:end])


result = equivalent(plain, hasty, [(4,), (4,)])
print(result)
assert result.verdict == "proved"

# %% [markdown] tags=["solution"]
# **Solution.** The kernel drops an incomplete last tile, so it is wrong for 3, 5 or 7 tokens. A proof covers
# all inputs of one shape, and says nothing of other shapes. Include one with several full tiles and a
# remainder.

# %% tags=["solution"]
answer = 3

# %%
check_answer(
    answer,
    lambda n: 2 <= n <= 8 and equivalent(plain, hasty, [(n,), (n,)]).verdict == "refuted",
    "When does the kernel leave a token out?",
)
