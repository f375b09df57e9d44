# %% [markdown]
# # 7. How many samples tell two models apart?
#
# **A box holds one of two models that you know. How often must you ask it before you can name the model?**
#
# You send the box an input, called a *query*, and it returns one random *outcome*. Each such draw is a
# *sample*. A *test* is a rule that names a model from the samples. You want to be right at least two times in
# three, whichever model is in the box. We write $m^*$ for the least number of samples with which some test
# achieves that.
#
# The question is from Gu, Song and Yin, *Binary Hypothesis Testing for Softmax Models and Leverage Score
# Models* (arXiv 2405.06003). They give orders of growth, and we will compute the numbers.

# %%
import math
from fractions import Fraction
from itertools import product

import matplotlib.pyplot as plt
from answers import check_answer

import exactattn as ea
from exactattn.discrimination import LikelihoodRatioTest, Sampler
from exactattn.plots import error_against_samples, hellinger_over_queries

# %% [markdown]
# ## Two coins, by hand
#
# Once the query is fixed, each model is just a distribution. Let coin $p$ show heads with chance $2/3$, and
# coin $q$ with chance $1/3$. Toss $m$ times, and name the coin under which the tosses are likelier; on a tie,
# choose at random.
#
# This *likelihood ratio test* is the best there is. With one toss it is wrong with chance $1/3$. With three
# it is wrong when the coin's rarer side shows twice or more:
# $3\cdot\frac{2}{3}\cdot\frac19 + \frac1{27} = \frac7{27}$.

# %%
p, q = ea.array([2, 1]) / 3, ea.array([1, 2]) / 3


def error_by_hand(m):
    """The mean of the two error probabilities; by symmetry they are equal."""
    runs = product(range(2), repeat=m)
    return sum(min(math.prod(p[i] for i in run), math.prod(q[i] for i in run)) for run in runs) / 2


errors = [error_by_hand(m) for m in (1, 2, 3)]
assert errors == [Fraction(1, 3), Fraction(1, 3), Fraction(7, 27)]
assert errors == [LikelihoodRatioTest(p, q, samples=m).error_p for m in (1, 2, 3)]
for m, error in enumerate(errors, start=1):
    print(f"m = {m}: wrong with chance {error}")

# %% [markdown]
# One toss is right with a chance of exactly $2/3$, and a second toss adds nothing. So asking for $10^{-30}$
# more should make the count jump from 1 to 3. Floats cannot see that difference.

# %%
counts = [ea.samples_needed(p, q, success=Fraction(2, 3) + extra) for extra in (0, Fraction(1, 10**30))]
assert [count.upper for count in counts] == [1, 3]
print(f"for 2/3: {counts[0]}", f"for a little more: {counts[1]}", sep="\n")

# %% [markdown]
# ## One number predicts the count
#
# Let $p_i$ and $q_i$ be the chances of outcome $i$ under the two models. Their *overlap* is
# $\sum_i \sqrt{p_i q_i}$, which is 1 if they are equal and 0 if they share no outcome. One minus the overlap
# is the *squared Hellinger distance* $H^2$. Overlaps multiply over independent samples, so $m$ samples
# overlap by $(1 - H^2)^m$. A test can succeed once that is well below 1, which takes about $1/H^2$ samples.
#
# We compare a fair coin with one that shows heads with chance $1/2$ plus a small bias. As the bias shrinks,
# the product $m^* H^2$ should settle at a constant.

# %%
fair = ea.array([1, 1]) / 2
for bias in (Fraction(1, 10), Fraction(1, 100), Fraction(1, 10**6)):
    biased = fair + ea.array([bias, -bias])
    distance = ea.hellinger_squared(fair, biased)
    assert abs(distance - (1 - ea.sqrt(fair * biased).sum())) < 1e-25
    count = ea.samples_needed(fair, biased)
    print(f"bias {bias!s:>9}:  m*·H² ≈ {float(count.upper * distance):.4f},  {count}")
assert round(float(count.upper * distance), 4) == 0.0928

# %% [markdown]
# It settles near 0.0928. The last count is a range, because there are too many cases to list. Both of its
# ends are certain.
#
# ## Choosing the query
#
# A *softmax model* is a matrix $A$ with a row for each outcome. It answers a query vector $x$ with an outcome
# drawn from $\operatorname{softmax}(Ax)$. The length of a query is limited to $E$, which the library calls
# `energy`.
#
# We take two outcomes and matrices of a single column, so that a query is one number. Model $a$ has the
# column $(1, 0)$, and so the logits $(x, 0)$. Model $b$ has the column $(2, 0)$, and so the logits $(2x, 0)$.
# Let $E = 10$. A longer query magnifies the difference between the logits, so is the longest query the best?

# %%
a, b = ea.Softmax([1, 0]), ea.Softmax([2, 0])
best = ea.best_query(a, b, energy=10)
assert best.converged and round(abs(float(best.query[0])), 2) == 1.66
hellinger_over_queries(a, b, energy=10, best=best)
plt.show()

# %% [markdown]
# No. Under a long query both models nearly always give the same outcome. The best has length $1.66$, and the
# dashed line is a proof that no allowed query does better, to six digits. The difference in samples is large.

# %%
at_best, at_longest = (ea.samples_needed(a(x), b(x)) for x in (best.query, [10]))
assert at_best.upper == 6 and at_longest.lower > 15_000
print(f"best query: {at_best}", f"longest query: {at_longest}", sep="\n")

# %% [markdown]
# To be right 95 times in 100, the best query takes 54 samples. The curve shows the error of the best test,
# and the band shows the range in which $H^2$ alone can place it.

# %%
p, q = a(best.query), b(best.query)
count = ea.samples_needed(p, q, success="0.95")
assert count.lower == count.upper == 54
error_against_samples(p, q, count=count)
plt.show()

# %% [markdown]
# ## Running the test
#
# Now put model $b$ in the box, and run that test 2,000 times. About one run in twenty should be wrong.

# %%
test, box = LikelihoodRatioTest(p, q, samples=count.upper), Sampler(q, seed=0)
runs = [test.decide([box() for _ in range(test.samples)], seed=k) for k in range(2000)]
rate = sum(run.decision == "p" for run in runs) / len(runs)
assert abs(rate - float(test.error_q)) < 0.015 and 0.045 < test.error_q <= 0.05
print(f"computed {float(test.error_q):.4f}, simulated {rate:.4f}")

# %% [markdown]
# ## When the square disappears
#
# For softmax models whose entries differ by a small $\epsilon$, as for the coins above, $H^2$ is of order
# $\epsilon^2$. So they need of the order of $1/\epsilon^2$ samples.
#
# The paper also studies *leverage-score models*. In the simplest case, such a model is a column of numbers
# $a_i$, one for each outcome. A query is a vector $s$, and outcome $i$ has a chance proportional to
# $(a_i/s_i)^2$. Each $s_i^2$ must lie between two bounds, here 1 and 4. The distance between the columns $a$
# and $b$ is measured by $\epsilon = \sum_i |b_i^2 - a_i^2|$. The version of the paper that we read proves
# that at least of the order of $1/\epsilon$ samples are needed, and leaves open whether the truth is
# $1/\epsilon^2$.
#
# Try $a = (1, 0)$ against $b = (1, \sqrt\epsilon)$. If the square were right, dividing $\epsilon$ by 100
# would multiply the count by 10,000.

# %%
found = []
for root in (Fraction(1, 10), Fraction(1, 100), Fraction(1, 1000)):
    a, b = ea.Leverage([1, 0]), ea.Leverage([1, root])
    s = ea.best_query(a, b, bounds=(1, 4)).query
    found.append(ea.samples_needed(a(s), b(s)).upper)
    print(f"ε = {root**2!s:>9}:  b has the chances {b(s)},  m* = {found[-1]:,}")
assert found == [18, 1734, 173_288]

# %% [markdown]
# It grows only about 100-fold, so the linear bound cannot be improved. The first model never gives the second
# outcome, and the test simply waits for one.
#
# ## What we know
#
# The counts, the error probabilities and the bounds on the best query are exact or rigorously enclosed, for
# these models. The limit $0.0928$ and the linear growth were seen on three cases each; Exercise 2 proves the
# second. Only the simulated error rate was sampled.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Find a column, other than $(1, 0)$ itself, whose softmax model no number of samples can tell from that of
# $(1, 0)$, whatever the queries. Give it as a list.

# %% [markdown] tags=["solution"]
# **Solution.** Add the same number to both entries, to get $(3, 2)$ for instance. That adds $2x$ to both
# logits, which softmax ignores. So the two models have the same distribution on every query.

# %% tags=["solution"]
answer = [3, 2]
print(ea.samples_needed(ea.Softmax([1, 0])([1]), ea.Softmax(answer)([1])))

# %%
check_answer(
    answer,
    lambda column: list(column) != [1, 0] and not ea.distinguishable(ea.Softmax([1, 0]), ea.Softmax(column)),
    "Which change to the logits does softmax ignore?",
)

# %% [markdown]
# ### Exercise 2
#
# In the last example, the best query has $s_1^2 = 4$ and $s_2^2 = 1$, so model $b$ gives the first outcome
# with chance $1/(1 + 4\epsilon)$. Find the best test on $m$ samples; it may toss a coin of its own. Then give
# $m^*$ as a function of $\epsilon$, in the form `lambda eps: ...`.

# %% [markdown] tags=["solution"]
# **Solution.** If the second outcome ever shows, the model is $b$. Under $b$ it fails to show with chance
# $r = (1 + 4\epsilon)^{-m}$. In that case, let the test say $b$ with some chance $\gamma$. It is then wrong
# with chance $\gamma$ under $a$, and $(1 - \gamma)r$ under $b$. The larger of the two is least when they are
# equal, at $\gamma = r/(1 + r)$. That is at most $1/3$ exactly when $r \le 1/2$. So
# $m^* = \lceil \ln 2/\ln(1 + 4\epsilon) \rceil$, which grows as $1/\epsilon$.


# %% tags=["solution"]
def answer(eps):
    return math.ceil(math.log(2) / math.log1p(4 * eps))


# %%
check_answer(
    answer,
    lambda count: [count(eps) for eps in (1e-2, 1e-4, 1e-6)] == found,
    "Make the two chances of error equal, and round up.",
)

# %% [markdown]
# ### Exercise 3
#
# Move a softmax model from $A$ to $A + \epsilon M$, for a matrix $M$ and a small $\epsilon$. On the query
# $x$, the two have $H^2 \approx \epsilon^2\nu/8$, where $\nu$ is the variance of the entry $(Mx)_i$ when the
# outcome $i$ is drawn from $\operatorname{softmax}(Ax)$. Predict $m^*$ to within 1%, for the columns
# $A = (0, 0)$ and $M = (1, -1)$, with $x = 1$ and $\epsilon = 1/50$.

# %% [markdown] tags=["solution"]
# **Solution.** The two outcomes are equally likely, and their entries of $Mx$ are 1 and −1, so $\nu = 1$.
# With the constant that we found for the coins, $m^* \approx 0.0928/H^2 = 0.0928 \cdot 8 \cdot 50^2 = 1856$.

# %% tags=["solution"]
answer = round(0.0928 * 8 * 50**2)
assert answer == 1856

# %%
exact = ea.samples_needed(ea.Softmax([0, 0])([1]), ea.Softmax(["1/50", "-1/50"])([1])).upper
check_answer(answer, lambda m: abs(m - exact) <= exact / 100, "Use the value at which m*·H² settled.")
