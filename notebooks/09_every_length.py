# %% [markdown]
# # 9. For every length
#
# **Softmax favours high scores. By how much can it beat the plain average, however long the sequence is?**
#
# Let $z$ be a vector of $n$ scores, and let $p = \operatorname{softmax}(z)$ be their weights. We compare the
# weighted mean of the scores with their plain mean, and call the difference the *tilt*. The natural scale for
# it is the *spread* of the scores:
#
# $$\operatorname{tilt}(z) = \sum_i p_i z_i - \frac1n \sum_i z_i,
#   \qquad \operatorname{spread}(z) = \max z - \min z.$$
#
# In notebook 6 each claim fixed the number of tokens. A lemma in a paper has to hold for every $n$, and so
# will ours.

# %%
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import matplotlib.pyplot as plt
from answers import check_answer

import exactattn as ea
from proofs_check import best_constant, check, claim, spaces


def tilt(z):
    return ea.softmax(z) @ z - z.mean()


def spread(z):
    return z.max() - z.min()


# %% [markdown]
# ## Two tokens, by hand
#
# The plain mean of two scores lies halfway between them, and the weighted mean is at most the larger one. So
# the tilt is at most half of the spread. The library proves that for all pairs of real scores.


# %%
@claim(z=spaces.vectors(2, spaces.symbol()))
def at_most_half(z):
    return tilt(z) <= spread(z) / 2


for_two = check(at_most_half)
print(for_two)
assert for_two.verdict == "proved"

# %% [markdown]
# ## A conjecture, and a counterexample
#
# Is that so at every length? To ask, we give the length a *name* in place of a number. The space
# `vectors("n")` holds the real vectors of all lengths $n \ge 1$. The function stays as it is, because it
# never loops over the entries.
#
# A result's `explain()` gives the statement that was checked, and the evidence. Always read the statement, to
# see that it is the one that you meant.

# %%
conjecture = check(at_most_half.over(z=spaces.vectors("n")))
assert conjecture.verdict == "refuted" and len(conjecture.witness["z"]) == 3
conjecture.explain()

# %% [markdown]
# The witness shows what we missed. One high score takes nearly all of the weight, while the *two* low ones
# pull the plain mean below the midpoint. More low scores should pull it further. So we try one score $s$
# among $n - 1$ zeros, for which the spread is $s$.

# %%
leads = ea.array(range(1, 49)) / 4
_, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
for n, colour in zip((2, 3, 5, 10), ("#0072B2", "#D55E00", "#009E73", "#CC79A7")):
    ratios = [tilt(ea.array([s] + [0] * (n - 1))) / s for s in leads]
    ax.plot(leads, ratios, color=colour, label=f"$n$ = {n}")
    ax.axhline(1 - 1 / n, color=colour, linestyle=":", linewidth=1)
    assert 1 - Fraction(1, n) - Fraction(1, 1000) < max(ratios) < 1 - Fraction(1, n)
ax.set_yticks([0, 1 / 2, 2 / 3, 4 / 5, 9 / 10], ["0", "1/2", "2/3", "4/5", "9/10"])
ax.set(xlabel="the one high score $s$", ylabel="tilt / spread", xlim=(0, 12), ylim=(0, 1))
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# ## The sharp constant
#
# The curves level off below 1, by an amount that shrinks as $n$ grows. That suggests a bound of the form
#
# $$\operatorname{tilt}(z) \le \Big(1 - \frac cn\Big) \operatorname{spread}(z).$$
#
# A larger $c$ makes a stronger claim. The *sharp* constant is the largest for which it holds. Our figure
# shows only one family of scores, so we let the library search them all. We make $c$ an argument, and
# `best_constant` closes in on it from both sides, with a proof on one and a counterexample on the other.
# Inside the claim, `z.size` stands for $n$.


# %%
@claim(z=spaces.vectors("n"), c=spaces.interval(0, 2))
def tilt_bound(z, c):
    return tilt(z) <= (1 - c / z.size) * spread(z)


bracket = best_constant(tilt_bound, "c")
print(bracket)
assert bracket.proved_at == 1 and bracket.tight

# %% [markdown]
# The claim is proved at $c = 1$, and refuted just above it. The figure explains the rest: as $s$ grows, the
# ratio tends to $1 - 1/n$, so every $c > 1$ fails.
#
# ## A proof that you can follow
#
# Trying lengths one after another would never end. The library instead keeps each sum as a single term, and
# looks for a way to write the right side minus the left as a sum of things that cannot be negative.

# %%
lemma = bracket.proved
assert lemma.verdict == "proved" and lemma.checked
lemma.explain()

# %% [markdown]
# Here is that argument in words. Let $k$ be the position of a highest score, which the library calls
# $\operatorname{argmax}(z)$. The factor $\mathbf{1}[i \ne k]$ leaves that position out. The difference
# between the two sides is
#
# $$\sum_i p_i\,(\max z - z_i) \;+\; \frac1n \sum_{i \ne k} (z_i - \min z).$$
#
# To see that, multiply out. The weights add up to 1, so the first sum is $\max z$ minus the weighted mean.
# With the missing term $i = k$, the second part would be the plain mean minus $\min z$, and that term is
# $\operatorname{spread}(z)/n$. Every term that remains is a product of factors that are not negative, so the
# proof is complete.
#
# It also says when the bound is nearly reached: all the weight must lie on the highest score, and all other
# scores must be lowest. That is the family in our figure. We try the identity on four scores, exactly.

# %%
z = ea.array([3, 1, 0, 1])  # The highest score is the first.
difference = (1 - Fraction(1, 4)) * spread(z) - tilt(z)
weight_elsewhere = ea.softmax(z) @ (z.max() - z)
scores_above_lowest = (z[1:] - z.min()).sum() / 4
print(f"{float(difference):.6f} = {float(weight_elsewhere):.6f} + {float(scores_above_lowest):.6f}")
assert difference == weight_elsewhere + scores_above_lowest

# %% [markdown]
# ## Evidence for someone who does not trust us
#
# The search that found this proof is large, and might have faults. So "proved" means more than that it
# succeeded: a separate checker has verified each step. The steps are in the result's *certificate*, which you
# can save as a file.
#
# A sceptic need not trust that checker either. The command `proofs-check export` turns the certificate into a
# theorem for *Coq*, an independent proof assistant. Writing the theorem does not need Coq. We run the command
# in a temporary folder, and print the statement.

# %%
with tempfile.TemporaryDirectory() as folder:
    lemma.certificate.save(Path(folder, "tilt.json"))
    command = [sys.executable, "-m", "proofs_check", "export", "tilt.json", "-o", "coq"]
    print(subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout)
    theorem = Path(folder, "coq/claims/tilt.v").read_text(encoding="utf-8")

statement = theorem[theorem.index("Definition claim") :].partition("\n\n")[0]
print(statement)
assert "forall (n : nat)" in statement and "softmax" in statement

# %% [markdown]
# In Coq's notation, `nat` is the natural numbers, `INR n` is $n$ as a real number, `/\` is "and", and
# `sum n (fun i => ...)` is a sum over the $n$ positions. The theorem also states that we never divide by
# zero. With Coq installed, `make -C coq` checks the proof. The manual's page "Proofs in Coq" (`docs/coq.md`)
# says how to install it.
#
# ## What we know
#
# | Statement | Status |
# |---|---|
# | The tilt is at most half of the spread | proved for $n = 2$, refuted at $n = 3$ |
# | The tilt is at most $1 - 1/n$ times the spread | proved for every $n$ and all real scores |
# | No $c > 1$ will do | refuted at one value just above 1, and for the rest by our limit |
#
# This notebook wrote the theorem for Coq, but did not run Coq. The search for proofs is also incomplete: a
# true claim can come back "undecided", which says nothing about its truth.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Someone tests the bound $\operatorname{tilt}(z) \le 0.9 \operatorname{spread}(z)$ on millions of sequences
# of up to eight scores, and it never fails. Give a list of scores on which it does, and make it as short as
# possible.

# %% [markdown] tags=["solution"]
# **Solution.** By our lemma, the bound holds as long as $1 - 1/n \le 0.9$, which is up to $n = 10$. So no
# test of eight scores could have failed. At $n = 11$ the ratio can come as near to $10/11$ as we like, with
# one high score among ten zeros.

# %% tags=["solution"]
answer = [10] + [0] * 10
print(f"tilt / spread = {float(tilt(ea.array(answer)) / 10):.4f}")


# %%
def is_a_shortest_failure(scores):
    z, bound = ea.array(scores), Fraction(9, 10)
    return tilt(z) > bound * spread(z) and 1 - Fraction(1, z.size - 1) <= bound


check_answer(answer, is_a_shortest_failure, "For which lengths does the lemma rule a failure out?")

# %% [markdown]
# ### Exercise 2
#
# For close scores the weights are nearly equal, and the tilt is much smaller than the spread. Find the least
# $c$ with $\operatorname{tilt}(z) \le c \operatorname{spread}(z)^2$ at every length, as a `Fraction`. Guess
# it from the scores $(s, 0)$ with a small $s$, or use `best_constant`.

# %% [markdown] tags=["solution"]
# **Solution.** For $(s, 0)$ the first weight is about $1/2 + s/4$, so the tilt is about $s^2/4$, and $c$ is
# at least 1/4. That is also enough. Move from equal weights to $p$ along $\operatorname{softmax}(tz)$, for
# $t$ from 0 to 1. The weighted mean of $z$ grows at a rate equal to the variance of $z$ under those weights,
# and a variance is at most a quarter of the squared spread.

# %% tags=["solution"]
answer = Fraction(1, 4)


# %%
def is_sharp(c):
    def verdict(constant):
        return check(claim(z=spaces.vectors("n"))(lambda z: tilt(z) <= constant * spread(z) ** 2)).verdict

    return verdict(c) == "proved" and verdict(c * Fraction(99, 100)) == "refuted"


check_answer(answer, is_sharp, "Expand the first weight to first order in s.")

# %% [markdown]
# ### Exercise 3
#
# Replace softmax by *any* weights $p_i \ge 0$ that add up to 1; their space is `spaces.simplex("n")`. Of the
# two claims "the tilt is at most $1 - 1/n$ times the spread" and "the tilt is not negative", one survives.
# Which, and why? Refute the other with a pair `(p, z)` of lists.

# %% [markdown] tags=["solution"]
# **Solution.** The upper bound survives, because its proof used only that the weights are not negative and
# add up to 1. The tilt of softmax is never negative because higher scores get higher weights. Other weights
# can favour the lowest score.


# %% tags=["solution"]
@claim(p=spaces.simplex("n"), z=spaces.vectors("n"))
def bound_for_any_weights(p, z):
    return p @ z - z.mean() <= (1 - 1 / z.size) * spread(z)


survivor = check(bound_for_any_weights)
print(survivor)
assert survivor.verdict == "proved"
answer = ([0, 1], [1, 0])


# %%
def tilts_downwards(pair):
    p, z = map(ea.array, pair)
    return p >= 0 and p.sum() == 1 and p @ z < z.mean()


check_answer(answer, tilts_downwards, "Which properties of softmax did the proof use?")
