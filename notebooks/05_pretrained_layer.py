# %% [markdown]
# # 5. Reading the heads of a real pretrained layer
#
# **A trained attention layer answers with one float. Can we read its weights from such answers alone?**
#
# A trained head has a matrix $W$ and a vector $v$, as in notebook 1, and also a *bias* vector $b$. On tokens
# $x_1, \dots, x_N$ it gives $\sum_i \operatorname{softmax}_i\big(x_i^\top (W x_N + b)\big)\, x_i^\top v$. The
# layer $F$ adds up its heads, which we number by $h$, and a constant. A head is *saturated* when nearly all
# of its weight falls on one token. A *query* is one call of the layer on tokens of our choice.
#
# The question is from Kim, Kim and Guo, *Provably Learning Multi-Head Attention with Queries* (arXiv
# 2608.03294), whose method needs many more digits than a float has. The method here is ours. The notebook
# downloads the model `sentence-transformers/all-MiniLM-L6-v2` (about 90 MB).

# %%
import matplotlib.pyplot as plt
import numpy as np
from answers import check_answer

import exactattn as ea

# %% [markdown]
# ## One logit, by hand
#
# Choose two vectors $q$ and $u$, and write $k_h = W_h q + b_h$. On the tokens $[q + u, q]$, the first token's
# logit leads by $u^\top k_h$. So its weight is $\sigma(u^\top k_h)$, where $\sigma(x) = 1/(1 + e^{-x})$ is
# the logistic function. Subtracting the output on $q$ alone leaves
#
# $$G(u) = F([q + u, q]) - F([q]) = \sum_h (u^\top v_h)\, \sigma(u^\top k_h).$$
#
# Take two heads with $k_1 = (1, 0)$, $k_2 = (0, 1)$ and $v_1 = v_2 = (0, 1)$. At $u = (2, -50)$ the second
# head's lead is $-50$, so it adds almost nothing, and $G \approx -50\,\sigma(2)$. If we divide by $-50$ and
# undo $\sigma$, we should get back the first head's lead, 2.

# %%
toy = ea.Attention([([[1, 0], [0, 0]], [0, 1]), ([[0, 0], [1, 0]], [0, 1])]).oracle("float64")


def read_lead(u):
    q = np.array([1.0, 0.0])
    weight = (toy([q + u, q]) - toy([q])) / u[1]
    return np.log(weight / (1 - weight))


lead = read_lead(np.array([2.0, -50.0]))
print(f"{lead:.12f}")
assert abs(lead - 2) < 1e-12

# %% [markdown]
# ## A real layer
#
# We load the first layer of MiniLM, and read coordinate 0 of its output. Each $W$ is the product of two thin
# matrices, the key and query projections, so its rank is far below its size. We keep the true weights aside,
# only to judge the result.

# %%
layer = ea.from_pretrained("sentence-transformers/all-MiniLM-L6-v2", layer=0, readout=0)
oracle = layer.oracle("float64")
factors = [[np.array(factor, dtype=float) for factor in head.factors] for head in layer.heads]
W = np.array([left @ right for left, right in factors])
v = np.array([head.v for head in layer.heads], dtype=float)
b = np.array([head.b for head in layer.heads], dtype=float)
rank = np.linalg.matrix_rank(W[0])
print(f"{len(W)} heads on tokens of {layer.dim} entries; the first W has rank {rank}")
assert W.shape == (12, 384, 384) and rank == 32

# %% [markdown]
# ## Heads are jumps
#
# Move $u$ along half of a circle, in a random plane. On a small circle, the twelve logistic functions blur
# into one smooth curve. On a huge one, each becomes a step, at the angle where $u$ is perpendicular to $k_h$.
#
# A learner has no eyes, so it must also be able to count the steps. Between jumps, $G$ is linear in $u$,
# which makes it a sine wave in the angle. Two samples of a sine wave predict the next, and the third panel
# shows by how much that prediction misses. We expect 12 spikes, at the grey lines, which come from the true
# weights.

# %%
q, first, second = np.random.default_rng(1245).standard_normal(
    (3, 384)
)  # This seed keeps the jumps well apart.
angles = np.linspace(0, np.pi, 600)
circle = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), second)
baseline = oracle(q[None])
small, huge = (
    np.array([oracle(np.array([q + radius * u, q])) - baseline for u in circle]) / radius
    for radius in (0.3, 1e6)
)
miss = np.abs(huge[2:] - (2 * np.cos(angles[1]) * huge[1:-1] - huge[:-2]))
spikes = np.flatnonzero((miss[1:] > 1e-9) & (miss[:-1] <= 1e-9)) + 1
assert len(spikes) == 12

k = W @ q + b
crossings = np.arctan2(k @ first, -k @ second) % np.pi
_, panels = plt.subplots(3, sharex=True, figsize=(8, 7), layout="constrained")
for ax in panels:
    ax.vlines(crossings, 0, 1, color="0.85", transform=ax.get_xaxis_transform())
for ax, curve, title in zip(panels, (small, huge), ("Radius 0.3: smooth", "Radius 1,000,000: jumps")):
    ax.plot(angles, curve, ".", markersize=2, color="#0072B2")
    ax.set(ylabel="$G(u)$ / radius", title=title)
panels[2].semilogy(angles[2:], np.maximum(miss, 1e-17), color="#D55E00", linewidth=1)
for number, spike in enumerate(spikes, start=1):
    panels[2].text(angles[spike + 2], 3 * miss[spike : spike + 2].max(), number, ha="center")
panels[2].set(xlabel="angle of $u$", ylabel="miss", ylim=(1e-17, 1e3), title="The jumps, counted")
plt.show()

# %% [markdown]
# The answers alone have counted the heads. On a jump, all the other heads are saturated, as in the case that
# we did by hand, so each answer gives one lead $u^\top (W q + b)$ of one head. That number is linear in $W$
# and $b$, so small steps in $u$ and $q$ give all their entries. The change in the slope of $G$ across the
# jump gives $v$.
#
# ## Reading the weights
#
# The whole layer takes hundreds of thousands of queries, which the command `exactattn recover-layer` asks. To
# stay quick, we fill only the first 16 entries of each token and leave the rest zero. The oracle is still the
# real layer, and what it shows is the top left $16 \times 16$ corner of every $W$. The learner is told only
# that there are at most 20 heads.


# %%
def corner(tokens):
    return oracle(np.pad(np.asarray(tokens, dtype=float), [(0, 0), (0, 384 - 16)]))


result = ea.recover(corner, dim=16, max_heads=20, precision="float64", biases=True)
truth = ea.Attention(list(zip(W[:, :16, :16], v[:, :16], b[:, :16])), constant=layer.constant)
error = float(ea.parameter_distance(result.model, truth))
print(f"{len(result.model.heads)} heads from {result.queries:,} queries")
print(f"largest error of an entry: {error:.1e}")
assert len(result.model.heads) == 12 and error < 1e-9 and result.queries < 7000

# %% [markdown]
# On the left is one recovered $W$. The true one would look the same, so on the right we compare, for every
# head, the size of the entries with the size of their errors.

# %%
found_W, found_v = result.model.to_numpy()
order = [np.abs(found_v - true_v).max(axis=1).argmin() for true_v in v[:, :16]]
found_W, true_W = found_W[order], W[:, :16, :16]
reach, heads = np.abs(found_W[0]).max(), range(1, 13)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
figure.colorbar(left.imshow(found_W[0], cmap="PuOr", vmin=-reach, vmax=reach), label="entry")
left.set(title="The recovered $W$ of head 1", xticks=[], yticks=[])
right.semilogy(heads, np.abs(true_W).max(axis=(1, 2)), "s", color="#0072B2", label="largest entry")
right.semilogy(heads, np.abs(found_W - true_W).max(axis=(1, 2)), "o", color="#D55E00", label="largest error")
right.set(title="Entries of $W$, and their errors", xlabel="head", xticks=heads)
right.legend(loc="center right")
plt.show()

# %% [markdown]
# ## Drop a hypothesis: huge tokens
#
# The method needs entries large enough to saturate the heads. Inside the model, this layer's inputs have been
# normalised, so that their entries are of order 1. If we hold the learner to entries of at most 5, it should
# fail, and say why.

# %%
try:
    outcome = ea.recover(corner, dim=16, max_heads=20, precision="float64", biases=True, max_token=5)
except ea.RecoveryError as refusal:
    outcome = refusal
print(outcome)
assert isinstance(outcome, ea.RecoveryError)

# %% [markdown]
# ## What we know
#
# The formula for $G$ is exact. The recovered weights are an *estimate*. The library tested them on further
# queries, and we compared them with the truth, but nothing about them is proved. The method needs direct
# access to one layer's inputs. It does not read a model from its text interface.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# In the case by hand, take $u = (2, -5)$ in place of $(2, -50)$. Predict the lead that we would read, to two
# decimals. Why is it no longer 2?

# %% [markdown] tags=["solution"]
# **Solution.** The second head is no longer saturated. Its weight $\sigma(-5) \approx 0.0067$ adds to the
# first head's $\sigma(2) \approx 0.8808$. Undoing $\sigma$ on their sum, 0.8875, gives about 2.07.

# %% tags=["solution"]
weight = float(ea.sigmoid(2) + ea.sigmoid(-5))
answer = round(float(np.log(weight / (1 - weight))), 2)
assert answer == 2.07
answer

# %%
check_answer(answer, lambda x: abs(x - read_lead(np.array([2.0, -5.0]))) < 0.01, "Both heads add a weight.")

# %% [markdown]
# ### Exercise 2
#
# Two tokens cannot tell the head $(k, v)$ from $(-k, -v)$, except by a term that is linear in $u$, since
# $\sigma(-x) = 1 - \sigma(x)$. A second copy of $q$ settles the sign. Suppose that the lead is 0, and that we
# ask $[q + u, q, q]$. If we undo $\sigma$ on the first token's weight, what number do we read? Give it as a
# float.

# %% [markdown] tags=["solution"]
# **Solution.** The three tokens tie, so the weight is 1/3, which is $\sigma(-\ln 2)$. In general a second
# copy of $q$ *lowers* the true lead by $\ln 2$. So if the number that we read goes up, we have assumed the
# wrong sign.

# %% tags=["solution"]
answer = -np.log(2)

# %%
check_answer(
    answer,
    lambda x: abs(ea.sigmoid(x) - ea.softmax([0, 0, 0])[0]) < 1e-3,
    "What weight does each of three tied tokens get?",
)

# %% [markdown]
# ### Exercise 3
#
# Each answer is one number, so we should expect to need a query for every unknown. How many unknowns does our
# corner of the layer have, with its constant? Compare that with the number of queries asked.

# %% [markdown] tags=["solution"]
# **Solution.** Each of the 12 heads has 256 entries in $W$ and 16 each in $v$ and $b$. With the constant that
# makes 3,457. The learner asked fewer than two queries for each. The surplus goes on tasks such as finding
# the jumps and testing the result.

# %% tags=["solution"]
answer = 12 * (256 + 16 + 16) + 1
print(f"{result.queries / answer:.1f} queries for each unknown")
assert answer == 3457 and result.queries < 2 * answer

# %%
check_answer(answer, lambda n: n == true_W.size + 2 * found_v.size + 1, "Count W, v and b for each head.")
