# %% [markdown]
# # 1. Exact attention
#
# **Can one token receive all of the attention?**
#
# The input $X$ is a list of *tokens* $x_1, \dots, x_N$, each a vector of $d$ numbers. A *head* is a
# $d \times d$ matrix $W$ and a vector $v$. It gives token $i$ the *logit* (or *score*) $x_i^\top W x_N$,
# which compares it with the last token, and the *value* $x_i^\top v$. *Softmax* turns logits
# $z_1, \dots, z_N$ into the *weights* $e^{z_i} / \sum_j e^{z_j}$, and the head returns the weighted mean of
# the values. A model $F$ adds up its heads, which we number by $h$:
#
# $$F(X) = \sum_h \sum_i \operatorname{softmax}_i(x_i^\top W_h x_N)\; x_i^\top v_h.$$
#
# You may know attention with a key matrix $K$ and a query matrix $Q$ of $d_k$ rows each. This is the same
# thing. The usual logit is $(K x_i)^\top (Q x_N)/\sqrt{d_k}$, so $W$ stands for $K^\top Q/\sqrt{d_k}$.
# Likewise $v$ stands for the value and output matrices, read at one coordinate of the last position.

# %%
import math
from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
from answers import check_answer

import exactattn as ea
from exactattn import plots

# %% [markdown]
# ## Two tokens, by hand
#
# Softmax *in base 2* has $2^{z_i}$ in place of $e^{z_i}$. That is ordinary softmax with $W$ multiplied by
# $\ln 2$, and it turns whole logits into fractions. Take $d = 1$, $W = 1$, $v = 3$ and the tokens 2 and 1.
# The logits are 2 and 1, so the weights are 4/6 and 2/6. The values are 6 and 3, and the output is
# $\frac23 \cdot 6 + \frac13 \cdot 3 = 5$.
#
# In the library, a model is a list of pairs $(W, v)$, and you call it on a list of tokens. Here and
# throughout the course, an `assert` line makes sure that the numbers quoted in the text are the ones
# computed.

# %%
one_head = ea.Attention([([[1]], [3])], base=2)
print("weights:", ea.softmax([2, 1], base=2))
print("output: ", one_head([[2], [1]]))
assert ea.softmax([2, 1], base=2) == (Fraction(2, 3), Fraction(1, 3)) and one_head([[2], [1]]) == 5

# %% [markdown]
# ## The definition, in code
#
# `ea.array` makes an array that follows NumPy's notation and never rounds. With a token in each row of `X`,
# the formula takes a few lines. On two heads and three tokens it should agree with the library.


# %%
def weights(W, X):
    powers = 2 ** (X @ W @ X[-1])
    return powers / powers.sum()


def F(heads, X):
    return sum(weights(W, X) @ (X @ v) for W, v in heads)


heads = [([[1, 0], [2, -1]], [1, 2]), ([[0, 1], [-1, 1]], [3, -1])]
X = ea.array([[1, 0], [0, 1], [1, 1]])
print("our formula:", F(heads, X))
print("the library:", ea.Attention(heads, base=2)(X))
assert F(heads, X) == ea.Attention(heads, base=2)(X) == Fraction(81, 20)

# %% [markdown]
# Each head divides a total weight of 1 among the tokens, in its own way. No token goes empty-handed.

# %%
_, ax = plt.subplots(figsize=(5.5, 2.2), layout="constrained")
plots.attention_weights([weights(W, X) for W, _ in heads], keys=list(X), ax=ax)
ax.set(xlabel="token", ylabel="head")
plt.show()

# %% [markdown]
# ## Base e
#
# In base $e$ the output is irrational, so the library keeps it as a formula.

# %%
y = ea.Attention(heads)(X)
y

# %% [markdown]
# For digits, ask for a *ball*: a midpoint and a radius that are guaranteed to enclose the value. Here are 40
# digits.

# %%
y.ball(40)

# %% [markdown]
# ## A question that floats get wrong
#
# Let one of two logits lead the other by a gap $g$. The leader's weight is $p = 1/(1 + e^{-g})$, which is
# below 1 for every $g$. Python's floats are in the format *binary64*, which keeps about 16 digits. From
# $g = 37$ on, they say that $p$ *is* 1. Exact arithmetic is not fooled, even at $g = 10^9$.


# %%
def float_weight(gap):
    return 1 / (1 + math.exp(-gap))


for gap in (36, 37, 10**9):
    in_floats, exactly = float_weight(gap) < 1, ea.softmax([gap, 0])[0] < 1
    print(f"g = {gap:>13,}:  is p < 1?  binary64 says {in_floats}, exact arithmetic says {exactly}")
    assert exactly and in_floats == (gap < 37)

# %% [markdown]
# The figure shows the weight $1 - p$ that is left for the other token. In floats it drops to zero.

# %%
gaps = range(25, 46)
_, ax = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
ax.plot(gaps, [float(1 - ea.softmax([g, 0])[0]) for g in gaps], color="#0072B2", label="exact")
ax.plot(gaps, [1 - float_weight(g) for g in gaps], "x", color="#D55E00", label="binary64")
ax.set_yscale("symlog", linthresh=1e-20)
ax.set(xlabel="gap $g$ between the logits", ylabel="weight left over, $1 - p$", xticks=gaps[::5])
ax.set_ylim(bottom=-5e-21)
ax.legend()
plt.show()

# %% [markdown]
# The lost weight can change an answer. Take the heads $(W, v) = (40, 1)$ and $(50, -1)$, on the tokens 2
# and 1. Their gaps are 40 and 50, and each returns $v \cdot (2p + (1 - p)) = v \cdot (1 + p)$ with its own
# $p$. Is the sum positive, negative or zero? The first head is a little less sure of the larger token, so the
# sum should be negative.

# %%
rounded = (1 + float_weight(40)) - (1 + float_weight(50))
exact = ea.Attention([([[40]], [1]), ([[50]], [-1])])([[2], [1]])
print("binary64:", rounded)
print("in truth:", exact.ball(5))
assert rounded == 0 and exact < 0

# %% [markdown]
# Floats also see differences where there are none. Splitting a head into three, with the same $W$ and with
# $v = 1 + 2 + 3$, does not change the function. We compare the two models on 100 inputs. The method
# `oracle("float64")` gives a version of a model that computes in binary64.

# %%
whole = ea.Attention([([[1]], [6])])
split = ea.Attention([([[1]], [1]), ([[1]], [2]), ([[1]], [3])])
rounded_whole, rounded_split = whole.oracle("float64"), split.oracle("float64")
inputs = [[[a], [b]] for a in range(-5, 5) for b in range(-5, 5)]

in_floats = [X for X in inputs if rounded_whole(X) != rounded_split(X)]
exactly = [X for X in inputs if whole(X) != split(X)]
print(f"Of {len(inputs)} inputs, they differ on {len(in_floats)} in binary64, and on {len(exactly)} exactly.")
print(f"On {in_floats[0]}, binary64 gives {rounded_whole(in_floats[0])} and {rounded_split(in_floats[0])}.")
assert in_floats and not exactly

# %% [markdown]
# ## How equality is decided
#
# No number of digits shows that two numbers are equal. Two weights add up to 1, but their balls cannot
# confirm even that the sum is at most 1: the enclosure always reaches a little way past it. The library then
# raises `Undecided` and does not guess.

# %%
first, second = ea.softmax([1, 0])
total = first.ball(30) + second.ball(30)
try:
    verdict = total <= 1
except ea.Undecided:
    verdict = "undecided"
print(f"Is {total} at most 1? {verdict}")
print(f"Is {first} + {second} equal to 1? {first + second == 1}")
assert verdict == "undecided" and first + second == 1

# %% [markdown]
# The formulas can decide it. Clearing denominators turns the difference of two outputs into a finite sum
# $\sum_k c_k e^{s_k}$, with rational coefficients $c_k$ and distinct rational exponents $s_k$. By the
# Lindemann–Weierstrass theorem, such a sum is zero only if every $c_k$ is zero, and that is easy to check.
#
# ## What we know
#
# No token gets all of the attention as long as there is another, because every $e^{z_j}$ is positive. Each
# comparison above is exact, but speaks only for the numbers in it: 100 inputs are not all inputs. Notebook 2
# decides whether two models agree *everywhere*.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Work this one by hand. What does the head $W = 1$, $v = 3$ give in base 2 on the tokens 2, 1, 1? Set
# `answer` to a `Fraction`, and run the cell after it to check.

# %% [markdown] tags=["solution"]
# **Solution.** The logits are 2, 1, 1, so the powers are 4, 2, 2 and the weights are 1/2, 1/4, 1/4. The
# values are 6, 3, 3. Their weighted mean is $3 + 3/4 + 3/4 = 9/2$.

# %% tags=["solution"]
answer = Fraction(9, 2)

# %%
check_answer(answer, lambda y: y == one_head([[2], [1], [1]]), "Find the three powers of 2 first.")

# %% [markdown]
# ### Exercise 2
#
# The format *binary32* keeps 24 bits, so the next number after 1 is $1 + 2^{-23}$. What is the least whole
# gap $g$ at which it rounds the leader's weight to 1?

# %% [markdown] tags=["solution"]
# **Solution.** The denominator $1 + e^{-g}$ rounds to 1 once $e^{-g}$ is at most half of the spacing, which
# is $2^{-24}$. That means $g \ge 24 \ln 2 \approx 16.6$, so the least whole gap is 17.

# %% tags=["solution"]
answer = math.ceil(24 * math.log(2))
assert answer == 17
answer


# %%
def rounds_to_one(gap):
    return 1 / (1 + np.exp(np.float32(-gap))) == 1


check_answer(answer, lambda g: g > 0 and rounds_to_one(g) and not rounds_to_one(g - 1), "Look at 1 + e⁻ᵍ.")

# %% [markdown]
# ### Exercise 3
#
# Adding the same number to every logit does not change the weights. Find a whole number that, when it is
# added to the logits 1/3 and 0 in binary64, makes the two weights equal.

# %% [markdown] tags=["solution"]
# **Solution.** A shift $t$ multiplies every power by $e^t$, which cancels. But floats near $t$ are about
# $10^{-16}\,t$ apart. For a large shift such as $10^{20}$, both logits round to the same number before
# softmax sees them.

# %% tags=["solution"]
answer = 10**20
print("exactly: ", ea.softmax(ea.array([Fraction(1, 3), 0]) + answer))
print("binary64:", ea.softmax(np.array([1 / 3, 0]) + float(answer)))

# %%
check_answer(answer, lambda t: 1 / 3 + float(t) == float(t), "How far apart are the floats near your number?")
