# %% [markdown]
# # 6. Check your own conjecture
#
# **Softmax turns scores into weights. If every score moves by at most 1, how far can a weight move?**
#
# Let $x$ and $y$ be vectors of scores, and write $\|x\|_\infty$ for the largest $|x_i|$. We want the least
# constant $c$ for which
#
# $$\|\operatorname{softmax}(x) - \operatorname{softmax}(y)\|_\infty \le c\,\|x - y\|_\infty.$$
#
# We shall guess, be refuted, and repair the guess. On the way we meet all five verdicts that the library can
# give. A *claim* is a function that should return True. A *space* is the set that one of its arguments ranges
# over. A *witness* is a choice of arguments on which it fails.

# %%
from fractions import Fraction

import matplotlib.pyplot as plt
from answers import check_answer

import exactattn as ea
from proofs_check import assume, check, claim, find, spaces
from proofs_check.certificates import certificate

# %% [markdown]
# ## Two tokens, by hand: *proved*
#
# With the scores $(t, 0)$ the first weight is $p = e^t/(e^t + 1)$. Its slope is $p(1 - p)$, which is 1/4 at
# $t = 0$ and should be smaller elsewhere. The space `symbol()` holds all real numbers, so `check` has to find
# a proof.


# %%
def weight(t):
    return ea.softmax([t, 0])[0]


@claim(t=spaces.symbol())
def slope_is_at_most_a_quarter(t):
    return ea.derivative(weight, t) <= Fraction(1, 4)


print("slope at 0:", ea.derivative(weight, 0))
result = check(slope_is_at_most_a_quarter)
print(result)
assert ea.derivative(weight, 0) == Fraction(1, 4) and result.verdict == "proved"

# %% [markdown]
# ## A guess: *refuted*
#
# That suggests $c = 1/4$. We state it for two scores from $\{-1, 0, 1\}$. This space is finite, so `check`
# goes through it, starting with the simplest members.


# %%
def distance(x, y):
    return abs(x - y).max()


def lipschitz(c, scores):
    @claim(x=scores, y=scores)
    def softmax_is_lipschitz(x, y):
        return distance(ea.softmax(x), ea.softmax(y)) <= c * distance(x, y)

    return softmax_is_lipschitz


guess = check(lipschitz(Fraction(1, 4), spaces.vectors(2, spaces.integers(-1, 1))))
print(guess)
assert guess.witness == {"x": (1, 0), "y": (0, 1)}

# %% [markdown]
# The hand calculation moved one score. In the witness *both* move by 1, in opposite directions, so their
# difference changes by 2. The weight moves by $(e - 1)/(e + 1)$, which is well above 1/4.

# %%
x, y = guess.witness["x"], guess.witness["y"]
moved = distance(ea.softmax(x), ea.softmax(y))
assert moved == (ea.exp(1) - 1) / (ea.exp(1) + 1)
moved

# %% [markdown]
# ## Evidence for a sceptic
#
# A *certificate* holds a statement with all its numbers. A separate checker, which shares no arithmetic with
# the rest of the library, recomputes it. The result above carries one, and we can also write our own. If we
# overstate the case, the checker should object.

# %%
gap = "abs(softmax(x)[0] - softmax(y)[0])"
honest = guess.certificate.verify()
overstated = certificate(f"{gap} > 1/2", x=x, y=y).verify()
print("the witness refutes c = 1/4:      ", honest.status)
print("the weight moves by more than 1/2:", overstated.status)
assert (honest.status, overstated.status) == ("valid", "invalid")

# %% [markdown]
# ## Repair the guess
#
# The scores $(s, 0)$ and $(0, s)$ are $s$ apart. We plot how far the weights move, divided by $s$. As $s$
# shrinks, that ratio should climb to twice 1/4.


# %%
def ratio(x, y):
    return distance(ea.softmax(x), ea.softmax(y)) / distance(ea.array(x), ea.array(y))


steps = ea.array(range(1, 41)) / 10
both, one = [ratio((s, 0), (0, s)) for s in steps], [ratio((s, 0), (0, 0)) for s in steps]
assert max(one) < Fraction(1, 4) < Fraction(49, 100) < max(both) < Fraction(1, 2)

_, ax = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
ax.plot(steps, both, color="#0072B2", label="both scores move: $(s, 0)$ and $(0, s)$")
ax.plot(steps, one, "--", color="#D55E00", label="one score moves: $(s, 0)$ and $(0, 0)$")
ax.plot([1], [moved], "o", color="black", label="the witness")
ax.hlines([0.25, 0.5], 0, 4, color="grey", linestyle=":")
ax.set(xlabel="distance $s$ between the scores", ylabel="distance between the weights / $s$")
ax.set(xlim=(0, 4), ylim=(0, 0.55), yticks=[0, 0.25, 0.5], yticklabels=["0", "1/4", "1/2"])
ax.legend(loc="lower left", frameon=False)
plt.show()

# %% [markdown]
# ## Evidence short of a proof: *exhausted* and *sampled*
#
# So $c = 1/2$ is the new conjecture. It is a lemma after Nair (arXiv 2510.23012). There are 729 pairs of
# three scores from $\{-1, 0, 1\}$, and `check` can try them all. "Exhausted" speaks for that grid alone.

# %%
on_the_grid = check(lipschitz(Fraction(1, 2), spaces.vectors(3, spaces.integers(-1, 1))))
print(on_the_grid)
assert (on_the_grid.verdict, on_the_grid.instances) == ("exhausted", 729)

# %% [markdown]
# There are infinitely many fractions between −3 and 3. On five such scores, `check` draws random instances,
# and the verdict says so.

# %%
at_random = check(lipschitz(Fraction(1, 2), spaces.vectors(5, spaces.rationals(-3, 3))), budget=100, seed=0)
print(at_random)
assert at_random.verdict == "sampled"

# %% [markdown]
# ## A proof
#
# The *Jacobian* of softmax at the scores $z$ is the matrix of the derivatives $\partial p_i/\partial z_j$,
# where $p = \operatorname{softmax}(z)$. If every score moves at a speed of at most 1, then $p_i$ moves at a
# speed of at most $\sum_j |\partial p_i/\partial z_j|$. So by the mean value theorem it is enough that each
# such sum is at most 1/2.
#
# By hand, row $i$ has $p_i(1 - p_i)$ on the diagonal and $-p_i p_j$ elsewhere. The sum is therefore
# $2p_i(1 - p_i) = \frac12 - 2(p_i - \frac12)^2$. The library proves the bound for all real scores on three
# tokens.


# %%
@claim(z=spaces.vectors(3, spaces.symbol()))
def rows_sum_to_at_most_a_half(z):
    return abs(ea.jacobian(ea.softmax, z)).sum(axis=1) <= Fraction(1, 2)


proof = check(rows_sum_to_at_most_a_half)
print(proof)
assert proof.verdict == "proved"

# %% [markdown]
# ## Drop a hypothesis
#
# `assume` states a hypothesis. The highest of three scores gets more than a third of the weight, provided
# that it is strictly above another. Without that proviso, a tie should refute the claim.


# %%
@claim(z=spaces.vectors(3, spaces.symbol()))
def strict_leader_gets_more_than_a_third(z):
    assume(z <= z[0])
    assume(z[2] < z[0])
    return ea.softmax(z)[0] > Fraction(1, 3)


@claim(z=spaces.vectors(3, spaces.symbol()))
def leader_gets_more_than_a_third(z):
    assume(z <= z[0])
    return ea.softmax(z)[0] > Fraction(1, 3)


kept, dropped = check(strict_leader_gets_more_than_a_third), check(leader_gets_more_than_a_third)
print(kept, dropped, sep="\n")
assert kept.verdict == "proved" and dropped.witness["z"] == (0, 0, 0)

# %% [markdown]
# ## When neither is found: *undecided*
#
# Someone claims that `weight(t)` is never exactly 1/3. That is false at $t = -\ln 2$, and nowhere else. But a
# witness must be rational, so the library can neither refute the claim nor prove it, and it says so. A grid
# of whole numbers is exhausted, which shows how little a grid can promise.


# %%
@claim(t=spaces.symbol())
def never_a_third(t):
    return weight(t) != Fraction(1, 3)


over_the_reals = check(never_a_third, seconds=5)
over_a_grid = check(never_a_third.over(t=spaces.integers(-50, 50)))
print(over_the_reals, over_a_grid, sep="\n")
assert (over_the_reals.verdict, over_a_grid.verdict) == ("undecided", "exhausted")

# %% [markdown]
# ## What we know
#
# | Statement | Verdict |
# |---|---|
# | $c = 1/4$ | refuted, with a certificate |
# | $c = 1/2$ on three scores from $\{-1, 0, 1\}$ | exhausted |
# | $c = 1/2$ on five rational scores | only sampled |
# | The rows of the Jacobian sum to at most 1/2, on three tokens | proved for all real scores |
#
# The step from the last row to $c = 1/2$ is the mean value theorem, which we applied by hand. Each claim here
# fixed the number of tokens. Notebook 9 proves claims for every number at once.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Find a fraction $s$ for which `ratio((s, 0), (0, s))` is above 0.499. (`find(some_claim)` looks for
# arguments on which a claim is True.) Does that show that 1/2 is the *least* constant? If not, what does?

# %% [markdown] tags=["solution"]
# **Solution.** The search finds $s = 1/7$. That rules out only the constants up to 0.499, and no single $s$
# can rule out all constants below 1/2. A limit can. The ratio is $(p(s) - p(-s))/s$, where $p$ is the
# function `weight`. As $s$ tends to 0, it tends to $2p'(0) = 1/2$. So every smaller constant fails for some
# $s$, and 1/2 is the least.


# %% tags=["solution"]
@claim(s=spaces.rationals("1/10", 2, max_denominator=10))
def nearly_a_half(s):
    return ratio((s, 0), (0, s)) > Fraction(499, 1000)


answer = find(nearly_a_half).witness["s"]
limit = ea.derivative(lambda s: weight(s) - weight(-s), 0)
print(f"s = {answer}, and the limit is {limit}")
assert (answer, limit) == (Fraction(1, 7), Fraction(1, 2))

# %%
check_answer(
    answer, lambda s: ratio((s, 0), (0, s)) > Fraction(499, 1000), "See where the figure is highest."
)

# %% [markdown]
# ### Exercise 2
#
# Dividing the scores by a *temperature* $T > 0$ changes the first weight to `weight(t / T)`. What is its
# largest slope in $t$? Give a function of $T$, such as `lambda T: T**2`. The check proves your bound for all
# $t$ and $T$, and makes sure that it is reached.

# %% [markdown] tags=["solution"]
# **Solution.** By the chain rule, the slope is $p(1 - p)/T$, where $p$ is the weight. The product $p(1 - p)$
# is at most 1/4, with equality at $t = 0$, so the largest slope is $1/(4T)$. A low temperature makes
# attention sensitive to its scores.


# %% tags=["solution"]
def answer(T):
    return 1 / (4 * T)


# %%
def is_the_largest_slope(bound):
    @claim(t=spaces.symbol(), T=spaces.symbol(positive=True))
    def bounds_the_slope(t, T):
        here, at_zero = (ea.derivative(lambda u: weight(u / T), point) for point in (t, 0))
        return here <= bound(T) == at_zero

    return check(bounds_the_slope).verdict == "proved"


check_answer(answer, is_the_largest_slope, "Use the chain rule.")

# %% [markdown]
# ### Exercise 3
#
# A friend thinks that doubling all the scores can only lower the weight of a token that is not the leader.
# Write that as a claim about `z[1]` on three scores, under the hypothesis `z[1] < z[0]`, and let `check`
# refute it. Set `answer` to the witness `z`, and explain it.

# %% [markdown] tags=["solution"]
# **Solution.** Doubling moves weight from low scores to high ones. A token just behind the leader loses a
# little to the leader, but it can gain more from a token that is far behind. With only two tokens, your
# friend would be right.


# %% tags=["solution"]
@claim(z=spaces.vectors(3, spaces.symbol()))
def followers_lose(z):
    assume(z[1] < z[0])
    return ea.softmax(2 * z)[1] <= ea.softmax(z)[1]


answer = check(followers_lose).witness["z"]
before, after = (float(ea.softmax(scores)[1]) for scores in (answer, 2 * answer))
print(f"At z = {answer}, the weight rises from {before:.4f} to {after:.4f}.")

# %%
check_answer(
    answer,
    lambda z: len(z) == 3 and z[1] < z[0] and ea.softmax(2 * ea.array(z))[1] > ea.softmax(z)[1],
    "Put the second score close to the first.",
)
