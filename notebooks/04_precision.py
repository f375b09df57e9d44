# %% [markdown]
# # 4. Precision
#
# **Why do floats break the recovery algorithm, and what works instead?**
#
# In notebook 3, each of a model's $H$ heads was one term of the response $R(m) = \sum_h c_h r_h/(m + r_h)$,
# with its pole at $-r_h$ and its residue $c_h r_h$. The $2H$ *samples* $R(1), \dots, R(2H)$ determined them
# all. That is true of exact samples. The usual float format, binary64, keeps about 16 digits. So the question
# is how far the poles and residues can move while the samples stay put.

# %%
import math
from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
from answers import check_answer

import exactattn as ea
from exactattn import plots, studies

# %% [markdown]
# ## A close pair, by hand
#
# Let $\delta$ be small. Take two poles at $-1 \pm \delta$, each with residue 1, and compare them with one
# pole at $-1$ with residue 2:
#
# $$\frac{1}{m+1+\delta} + \frac{1}{m+1-\delta} - \frac{2}{m+1}
#   = \frac{2\delta^2}{(m+1)\,\big((m+1)^2 - \delta^2\big)}.$$
#
# The poles differ by $\delta$, but the samples only by about $\delta^2$. At $\delta = 10^{-9}$ that is less
# than $10^{-18}$, which should be too little for binary64 to see.

# %%
m = ea.array([1, 2, 3, 4])
single = 2 / (m + 1)


def pair(delta):
    return 1 / (m + 1 + delta) + 1 / (m + 1 - delta)


delta = Fraction(1, 10**9)
difference = pair(delta) - single
print("exact differences:", *(f"{float(entry):.1e}" for entry in difference))
print("one pole, rounded: ", *map(float, single))
print("two poles, rounded:", *map(float, pair(delta)))
assert difference == 2 * delta**2 / ((m + 1) * ((m + 1) ** 2 - delta**2)) and difference.max() < 1e-18
assert list(map(float, single)) == list(map(float, pair(delta)))

# %% [markdown]
# They are the same four floats, so no algorithm can tell from them whether there is one head or two.
#
# ## The residues are harder still
#
# To *notice* the pair takes an accuracy of $\delta^2$. To find how the residue is *shared* between its poles
# takes more. Let poles lie at $-1 - \epsilon_h$, for small offsets $\epsilon_h$, and call their residues
# $a_h$. A geometric series gives
#
# $$\sum_h \frac{a_h}{m + 1 + \epsilon_h} = \frac{\sum_h a_h}{m+1} - \frac{\sum_h a_h \epsilon_h}{(m+1)^2}
#   + \frac{\sum_h a_h \epsilon_h^2}{(m+1)^3} - \frac{\sum_h a_h \epsilon_h^3}{(m+1)^4} + \dots$$
#
# Two poles have four unknowns, so we need the first four numerators, and the fourth has the size $\delta^3$.
# For our pair they are $2,\ 0,\ 2\delta^2,\ 0$. A lopsided pair, with the residues $8/5$ and $2/5$ at the
# offsets $-\delta/2$ and $2\delta$, has $2,\ 0,\ 2\delta^2,\ 3\delta^3$. So the two should differ at $m = 1$
# by about $3\delta^3/16$, although their residues are far apart.


# %%
def lopsided_pair(delta):
    return Fraction(8, 5) / (m + 1 - delta / 2) + Fraction(2, 5) / (m + 1 + 2 * delta)


for decades in (2, 3, 4):
    delta = Fraction(1, 10**decades)
    difference = (pair(delta) - lopsided_pair(delta))[0]
    print(f"δ = {float(delta):.0e}: the first samples differ by {float(difference):.3e}")
assert abs(difference / delta**3 - Fraction(3, 16)) < 1e-4

# %% [markdown]
# So bringing two heads ten times closer should cost 3 digits. We test that on real recoveries of two heads
# whose matrices are $\delta$ apart. For each $\delta$, the library finds the least number of digits in the
# oracle's answers that gives every entry to within $10^{-6}$. It counts twice: until the true error is that
# small, and until the algorithm's own rigorous bound on its error is. Here the two curves lie on top of each
# other.

# %%
reports = studies.digits_against_separation([Fraction(1, 10**k) for k in range(5, 31, 5)])
slope = (reports[-1].digits - reports[0].digits) / 25
plots.digits_against_separation(reports).set_title(f"{slope:.1f} digits for each factor of ten")
plt.show()
assert round(slope) == 3

# %% [markdown]
# ## Digits lost to the number of heads
#
# Heads need not be close for this to hurt, because on $m = 1, \dots, 2H$ all the curves $1/(m + r)$ look
# alike. Here is the same count for models with random Gaussian entries, on tokens of 3 entries.

# %%
models = {H: ea.Attention.gaussian(dim=3, heads=H, seed=0) for H in (1, 2, 4, 8)}
needed = {H: studies.digits_needed(model, error="1e-6").digits for H, model in models.items()}
for H, digits in needed.items():
    print(f"H = {H}: {digits} digits")
assert needed[1] < 16 < needed[4] < needed[8] and needed[8] > 50

# %% [markdown]
# One head fits in 16 digits. Four do not, and eight need more than 50. The next figure follows the model of
# four heads. With too few digits the library refuses to guess. Past that threshold, each further digit in the
# answers is a further digit in the result.

# %%
rows = studies.error_against_digits(models[4], range(10, 61, 5))
plots.error_against_digits(rows)
plt.show()
assert rows[0].bound is None and all(row.error <= row.bound for row in rows if row.bound)
assert 10**9 < rows[-3].bound / rows[-1].bound < 10**11  # ten digits more

# %% [markdown]
# ## Noise
#
# Suppose that each answer is off by at most $\tau$. For one fixed model, and small $\tau$, the error in the
# heads is then at most $C\tau$, for a constant $C$. That is Theorem 5.2 of Kim, Kim and Guo (arXiv
# 2608.03294), and on logarithmic axes it is a line of slope 1. The close pairs show why no single $C$ serves
# all models: theirs grows as $1/\delta^3$.

# %%
rows = studies.error_against_noise(models[2], [Fraction(1, 10**k) for k in range(15, 61, 5)])
plots.error_against_noise(rows)
plt.show()
assert abs(rows[0].error / rows[-1].error / 10**45 - 1) < Fraction(1, 100)

# %% [markdown]
# ## What works instead
#
# Fitting $R(m)$ fails because every answer mixes all the heads. Tokens with huge entries undo the mixing. Fix
# a vector $q$, and let $\sigma(x) = 1/(1 + e^{-x})$ be the logistic function. On two tokens the model $F$
# gives
#
# $$G(u) = F([q + u, q]) - F([q]) = \sum_h (u^\top v_h)\,\sigma(u^\top W_h q).$$
#
# When $u$ is long, each $\sigma$ is almost exactly 0 or 1, and we call the head *saturated*. A head switches
# from one to the other where $u$ is perpendicular to $W_h q$. So as $u$ goes along half of a large circle,
# $G$ should jump once for each head. This model has three.

# %%
three = ea.Attention([([[1, 0], [1, 0]], [0, 1]), ([[1, 0], [0, 0]], [1, 1]), ([[-2, 0], [1, 0]], [1, 0])])
floats, q, radius = three.oracle("float64"), np.array([1.0, 0.0]), 10**6
angles = np.pi * (np.arange(300) + 0.5) / 300
circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
heights = np.array([floats([q + u, q]) - floats([q]) for u in circle]) / radius
jumps = angles[1:][np.abs(np.diff(heights)) > 0.1]
assert len(jumps) == 3

_, ax = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
ax.vlines(jumps, heights.min(), heights.max(), color="0.8")
ax.plot(angles, heights, ".", markersize=3, color="#0072B2")
ax.set(xlabel="angle of $u$", ylabel="$G(u)$ / length of $u$", title="One jump for each head")
plt.show()

# %% [markdown]
# On a jump, every other head is saturated, so an answer speaks of one head alone. The method `"isolate"`
# reads the heads that way, and the library chooses it for answers in floats. We try both methods on the model
# of eight heads, with answers in binary64. The method of notebook 3 is called `"interpolate"`.

# %%
try:
    outcome = ea.recover(models[8].oracle("float64"), dim=3, heads=8, method="interpolate")
except ea.RecoveryError as refusal:
    outcome = refusal
print("interpolate:", str(outcome).partition(".")[0])

result = ea.recover(models[8].oracle("float64"), dim=3, max_heads=8)
error = float(ea.parameter_distance(result.model, models[8]))
print(f"isolate: {len(result.model.heads)} heads from {result.queries:,} queries, largest error {error:.0e}")
assert isinstance(outcome, ea.RecoveryError) and result.guarantee == "estimated" and error < 1e-11

# %% [markdown]
# ## What we know
#
# - **Exact:** the samples of the close pairs, and that binary64 cannot see the first of them.
# - **Rigorous:** every bound in the figures.
# - **Measured on a few models:** the counts of digits, and the 3 digits for each factor of ten.
# - **Estimated:** the result of `"isolate"`, which comes with no rigorous bound. That method also chooses
#   each query from the answers so far, and needs tokens with huge entries.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# The format binary32 keeps 24 bits, so the next number after 1 is $1 + 2^{-23}$. What is the least whole $k$
# for which it gives the pair with $\delta = 10^{-k}$ the same four samples as the single pole?

# %% [markdown] tags=["solution"]
# **Solution.** The largest difference is at $m = 1$, where the sample is 1 and the difference is about
# $\delta^2/4$. Rounding hides it once it is below $2^{-24} \approx 6 \cdot 10^{-8}$. That is not yet so at
# $\delta = 10^{-3}$, but it is at $10^{-4}$.

# %% tags=["solution"]
answer = math.ceil(-math.log10(math.sqrt(4 * 2**-24)))
assert answer == 4
answer


# %%
def is_hidden(k):
    return np.array_equal(*np.array([pair(Fraction(1, 10**k)), single], dtype=np.float32))


check_answer(answer, lambda k: k > 0 and is_hidden(k) and not is_hidden(k - 1), "Estimate the gap at m = 1.")

# %% [markdown]
# ### Exercise 2
#
# Use the first figure to predict how many digits two heads need at $\delta = 10^{-50}$. The check runs the
# recovery, and allows you to be 3 digits off.

# %% [markdown] tags=["solution"]
# **Solution.** The figure shows about 104 digits at $\delta = 10^{-30}$. Twenty more factors of ten cost 3
# digits each, so we expect about 164.

# %% tags=["solution"]
answer = reports[-1].digits + 3 * 20
assert abs(answer - 164) <= 1
answer

# %%
check_answer(
    answer,
    lambda digits: digits > 0 and abs(digits - studies.digits_against_separation(["1e-50"])[0].digits) <= 3,
    "Extend the line.",
)

# %% [markdown]
# ### Exercise 3
#
# Counting jumps can go wrong. Find a model of two heads with different $W$, on tokens of 2 entries, whose
# jumps fall at the same angle for $q = (1, 0)$. How would you still tell them apart?

# %% [markdown] tags=["solution"]
# **Solution.** A head jumps where $u$ is perpendicular to $Wq$, and for this $q$ that is the first column of
# $W$. So any two heads with parallel first columns jump together. Another $q$ usually separates them, which
# is why $q$ is drawn at random.

# %% tags=["solution"]
answer = ea.Attention([([[1, 0], [1, 0]], [0, 1]), ([[2, 1], [2, 0]], [1, 1])])


# %%
def jump_together(model):
    normals = ea.array([head.W @ [1, 0] for head in model.canonical().heads])
    return normals.shape == (2, 2) and all(any(normal) for normal in normals) and ea.det(normals) == 0


check_answer(answer, jump_together, "Which part of W decides the angle?")
