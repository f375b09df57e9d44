# %% [markdown]
# # 3. Heads are poles
#
# **A model returns one number, the sum over its heads. How can we read each head from such sums?**
#
# The model $F$ has $H$ heads $(W_h, v_h)$ on tokens of $d$ entries, as in notebook 1. It is hidden inside an
# *oracle*: we may choose an input and see the exact output, and nothing else. One such call is a *query*.
# (Elsewhere that word also names the token that attends. In this course we call it the *last token*.)
#
# Theorem 5.1 of Kim, Kim and Guo, *Provably Learning Multi-Head Attention with Queries* (arXiv 2608.03294),
# recovers all heads from $4Hd^2 - 2H + 1$ queries. We build that algorithm step by step. The list of queries
# is our reconstruction, with the paper's count. Softmax is in base 2 here, so every number is a fraction.

# %%
from fractions import Fraction

import matplotlib.pyplot as plt
from answers import check_answer

import exactattn as ea
from exactattn import algebra, plots

# %% [markdown]
# ## One head, by hand
#
# Choose two vectors $u$ and $q$, and ask for the output on $[q + u,\, q, \dots, q]$, with $m$ copies of $q$.
# Head $h$ weighs the first token $r_h = 2^{u^\top W_h q}$ times as much as each copy, so that token's weight
# is $r_h/(m + r_h)$. Its value exceeds the others' by $c_h = u^\top v_h$. Subtracting the *baseline*
# $F([q])$, the output on $q$ alone, leaves the *response*
#
# $$R(m) = \sum_h \frac{c_h\, r_h}{m + r_h}.$$
#
# Suppose that there is one head, that $d = 1$, and that at $u = q = 1$ we see $R(1) = 2$ and $R(2) = 3/2$.
# Then $cr = 2(1 + r)$ and $cr = \frac32 (2 + r)$, which gives $r = 2$ and $c = 3$. So $W = 1$ and $v = 3$.
# That head should indeed give those responses.


# %%
def probe(u, q, m):
    return [q + u] + [q] * m


def response(model, u, q, m):
    return model(probe(u, q, m)) - model([q])


one = ea.array([1])
one_head = ea.Attention([([[1]], [3])], base=2)
responses = ea.array([response(one_head, one, one, m) for m in (1, 2)])
assert responses == [2, Fraction(3, 2)]
responses

# %% [markdown]
# ## Each head is a pole
#
# The formula for $R(m)$ makes sense for any real $m$, except at the *poles* $m = -r_h$, where a denominator
# vanishes. Add a head with $W = 2$ and $v = -1$, and there are poles at $-2$ and $-4$. But we can only ask at
# $m = 1, 2, \dots$, where the curve looks dull.

# %%
two_heads = ea.Attention([([[1]], [3]), ([[2]], [-1])], base=2)
plots.response_curve(two_heads, one, one)
plt.show()

# %% [markdown]
# Over a common denominator, $R$ is a polynomial of degree $H - 1$ divided by one of degree $H$ with leading
# coefficient 1. That makes $2H$ unknown coefficients, and $2H$ values determine them. Fit such a ratio to the
# four dots, and split it into partial fractions. Each term should be one head. (The library prints $t$ for
# our variable $m$.)

# %%
responses = ea.array([response(two_heads, one, one, m) for m in (1, 2, 3, 4)])
R = algebra.interpolate([1, 2, 3, 4], responses, degrees=(1, 2))
assert R.denominator == algebra.Polynomial.from_roots([-2, -4])
print("responses:", responses)
algebra.partial_fractions(R)

# %% [markdown]
# We call that step the *decoder*. A pole $-r$ gives the logit $u^\top W q = \log_2 r$. The number above the
# fraction bar, the *residue*, is $cr$, and gives the value $c = u^\top v$. For a ratio of polynomials, the
# residue is the numerator divided by the derivative of the denominator, both taken at the pole.


# %%
def log2(power_of_two):
    return power_of_two.numerator.bit_length() - power_of_two.denominator.bit_length()


def decode(responses):
    """The pair (logit, value) of each head, by rising logit."""
    H = len(responses) // 2
    R = algebra.interpolate(range(1, 2 * H + 1), responses, degrees=(H - 1, H))
    poles = [root.real for root in algebra.roots(R.denominator)]
    residues = [R.numerator(pole) / R.denominator.derivative()(pole) for pole in poles]
    return sorted((log2(-pole), residue / -pole) for pole, residue in zip(poles, residues))


def describe(pairs):
    return "   ".join(f"logit {logit:2}, value {value!s:>2}" for logit, value in pairs)


print(describe(decode(responses)))
assert decode(responses) == [(1, 3), (2, -1)]

# %% [markdown]
# ## A hidden model
#
# Now take $d = H = 2$, behind an oracle that counts our queries. Let $u_1 = q_1 = (1, 0)$ and
# $u_2 = q_2 = (0, 1)$. Along $(u_i, q_j)$ each logit is the entry in row $i$ and column $j$ of some $W_h$,
# and each value is entry $i$ of some $v_h$.
#
# Every response needs its baseline $F([q]) = q^\top \sum_h v_h$. We ask for it once, at $q_1$. The decoders
# along $q_1$ reveal $\sum_h v_h$, and from then on we compute the baselines ourselves.

# %%
hidden = ea.Attention([([[1, 0], [2, -1]], [1, 2]), ([[3, 2], [-1, 1]], [3, -1])], base=2)
oracle, d, H = hidden.oracle(), 2, 2
units = ea.array([[1, 0], [0, 1]])
(u_1, u_2), (q_1, q_2) = units, units


def decoder(u, q, baseline):
    return decode([oracle(probe(u, q, m)) - baseline for m in range(1, 2 * H + 1)])


first_baseline = oracle([q_1])
found = {(u, q_1): decoder(u, q_1, first_baseline) for u in units}
total_v = ea.array([sum(value for _, value in found[u, q_1]) for u in units])
found |= {(u, q_2): decoder(u, q_2, q_2 @ total_v) for u in units}

for (u, q), pairs in found.items():
    print(f"u = {u}, q = {q}:  {describe(pairs)}")

# %% [markdown]
# ## Which pole belongs to which head?
#
# We have every entry, but without labels. The upper left entries of the $W_h$ are 1 and 3, and the lower left
# ones are −1 and 2. Does 1 go with −1 or with 2?
#
# Logits add: $(u_1 + u_2)^\top W q = u_1^\top W q + u_2^\top W q$. So run one more decoder, a *bridge*, along
# $u_1 + u_2$. It shows 2 and 3. Those are $3 - 1$ and $1 + 2$, so 1 goes with 2.


# %%
def logits(pairs):
    return [logit for logit, _ in pairs]


def match(labelled, unlabelled, bridge):
    """The unlabelled pairs, in the order of the heads that they belong to."""
    partners = [[pair for pair in unlabelled if s + pair[0] in logits(bridge)] for s in logits(labelled)]
    assert all(len(options) == 1 for options in partners), "a logit has two possible partners"
    return [options[0] for options in partners]


bridge = decoder(u_1 + u_2, q_1, first_baseline)
found[u_2, q_1] = match(found[u_1, q_1], found[u_2, q_1], bridge)
print("upper left:         ", logits(found[u_1, q_1]))
print("bridge:             ", logits(bridge))
print("lower left, matched:", logits(found[u_2, q_1]))
assert [logits(pairs) for pairs in (found[u_1, q_1], bridge, found[u_2, q_1])] == [[1, 3], [2, 3], [2, -1]]

# %% [markdown]
# Bridges along $q_1 + q_2$ carry the labels to the second column. Then we read the heads off.

# %%
for u in units:
    bridge = decoder(u, q_1 + q_2, (q_1 + q_2) @ total_v)
    found[u, q_2] = match(found[u, q_1], found[u, q_2], bridge)

heads = [
    ([[found[u, q][h][0] for q in units] for u in units], [found[u, q_1][h][1] for u in units])
    for h in range(H)
]
recovered = ea.Attention(heads, base=2)
assert recovered == hidden
recovered

# %% [markdown]
# ## Where the count comes from
#
# | Purpose | Decoders | Queries |
# |---|---|---|
# | one entry of every $W_h$, along $(u_i, q_j)$ | $d^2$ | $2Hd^2$ |
# | bridges $(u_1 + u_i, q_1)$ for $i \ge 2$ | $d - 1$ | $2H(d - 1)$ |
# | bridges $(u_i, q_1 + q_j)$ for $j \ge 2$ | $d(d - 1)$ | $2Hd(d - 1)$ |
# | the baseline $F([q_1])$ | | 1 |
# | total | $2d^2 - 1$ | $4Hd^2 - 2H + 1$ |
#
# Each entry takes two decoders of $2H$ queries, which makes $4Hd^2$. The first entry needs no bridge, which
# saves $2H$, and the baseline costs 1. Our oracle should have counted 29 queries, of at most $2H + 1 = 5$
# tokens.

# %%
print(f"{oracle.queries} queries, of at most {oracle.max_length} tokens")
assert oracle.queries == 4 * H * d**2 - 2 * H + 1 == 29 and oracle.max_length == 5

# %% [markdown]
# No query depended on an answer, so all can be listed in advance. That list is the *schedule*. For $d = 3$
# and $H = 2$ it has 69 queries. In the figure each bar is a query, and each staircase of four is one decoder.

# %%
plan = ea.schedule(dim=3, heads=2)
assert len(plan) == 69
plots.query_schedule(plan)
plt.show()

# %% [markdown]
# The library runs the same steps in base $e$, with fractions in $W$, and still returns the exact heads. In
# the figure, each block is a matrix $W$ with its vector $v$ as a last column.

# %%
secret = ea.Attention.random(dim=3, heads=2, seed=0)
result = plan.solve(secret(tokens) for tokens in plan)
assert result.model == secret and result.guarantee == "exact"
plots.recovered_heads(result, secret)
plt.show()

# %% [markdown]
# ## Unit vectors were luck
#
# The decoder needs distinct poles and non-zero values. The next two heads share their upper left entry, so
# along $(u_1, q_1)$ they look like one head with the value $1 + 3 = 4$. The library therefore draws its
# directions at random, and then it finds both.

# %%
shy = ea.Attention([([[1, 0], [2, -1]], [1, 2]), ([[1, 2], [-1, 1]], [3, -1])], base=2)
merged = decode([response(shy, u_1, q_1, m) for m in (1, 2, 3, 4)])
result = ea.recover(shy.oracle(), dim=2, heads=2)
print("along unit vectors:", describe(merged))
print("along random directions:", result.model)
assert merged == [(1, 4)] and result.model == shy

# %% [markdown]
# ## What we know
#
# Each recovery here was exact, for one model. Coq proves, for every $d$ and $H$, that the answers to the
# schedule determine the heads if the directions avoid such accidents (`docs/coq.md` in the manual). All of
# this assumes exact answers, and at most the declared number of heads. Notebook 4 drops the first assumption.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Would three responses do for two heads? In base 2 with $d = 1$, find values $v_0, \dots, v_3$, not all zero,
# for which the four heads $(W, v) = (0, v_0), \dots, (3, v_3)$ give $R(1) = R(2) = R(3) = 0$ at $u = q = 1$.
# Give them as a list. Why does that settle the question? You may use `ea.solve(A, b)`, which solves $Ax = b$.

# %% [markdown] tags=["solution"]
# **Solution.** The response is linear in the values, so these are three linear equations in four unknowns.
# Put $v_3 = 1$ and solve for the rest. Now move two of the heads to the other side, with their values
# negated. That gives two different models of two heads with the same three responses, so three are too few.

# %% tags=["solution"]
table = ea.array([[Fraction(2**W, m + 2**W) for W in range(4)] for m in (1, 2, 3)])
answer = [*ea.solve(table[:, :3], -table[:, 3]), 1]
ea.array(answer)


# %%
def is_silent(values):
    model = ea.Attention([([[W]], [values[W]]) for W in range(4)], base=2)
    return any(values) and all(response(model, one, one, m) == 0 for m in (1, 2, 3))


check_answer(answer, is_silent, "Each response is a linear equation in the four values.")

# %% [markdown]
# ### Exercise 2
#
# Three heads have the logits 0, 1, 2 along $u_1$, and again 0, 1, 2 along $u_2$, so the bridge shows 0, 2, 4.
# Give a pair `(s, t)` of logits, one along $u_1$ and one along $u_2$, that `match` would take for partners
# although they belong to different heads.

# %% [markdown] tags=["solution"]
# **Solution.** The logit 0 of the first head and the logit 2 of the third add up to 2, which the bridge shows
# because of the second head. So 0 has two possible partners. Such a *false match* is a coincidence among the
# logits, and random directions make it rare.
#
# The directions need random lengths as well as random angles. If some heads are quarter turns of each other,
# then any two perpendicular unit vectors in the plane meet the same coincidences, however they are turned.
# The command `proofs-check run orthonormal-twins` proves that for a model of four heads.

# %% tags=["solution"]
answer = (0, 2)

# %%
check_answer(
    answer,
    lambda pair: len(set(pair) & {0, 1, 2}) == len(pair) == 2 and sum(pair) in (0, 2, 4),
    "Partners are logits whose sum the bridge shows.",
)

# %% [markdown]
# ### Exercise 3
#
# How many queries does the schedule ask of a layer with $d = 384$ and $H = 12$? Compare that with the number
# of entries in all the $W_h$ and $v_h$.

# %% [markdown] tags=["solution"]
# **Solution.** The formula gives 7,077,865 queries for $H(d^2 + d)$ = 1,774,080 entries, which is almost four
# for each. The bridges cost one factor of two, and finding each value again along every $q_j$ costs the
# other. The library's `method="anchored"` avoids both, and asks one query for each entry and one more. For
# the model `secret` above that is 25 queries in place of 69.

# %% tags=["solution"]
answer = 4 * 12 * 384**2 - 2 * 12 + 1
thrifty = ea.recover(secret.oracle(), dim=3, heads=2, method="anchored")
print(f"{answer:,} queries for the layer; {thrifty.queries} for `secret` by the anchored method")
assert (answer, 12 * (384**2 + 384), thrifty.queries) == (
    7_077_865,
    1_774_080,
    25,
) and thrifty.model == secret

# %%
check_answer(answer, lambda n: n == (2 * 384**2 - 1) * 24 + 1, "Count the decoders, and add the baseline.")
