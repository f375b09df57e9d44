# %% [markdown]
# # 8. Chain of thought and sparse attention
#
# **Why is a parity hard to learn from its answer, and easy to learn from its working?**
#
# An input is $n$ random bits $x_1, \dots, x_n$. A *secret* is a list of $k$ of their positions. The answer is
# the *parity* of the bits there: 1 if an odd number of them are ones, and otherwise 0. In the *direct* task,
# a learner sees inputs with their answers. With a *chain of thought* it also sees the working, which is the
# running parity after each secret position. We call each of those $k$ partial answers a *step* of the chain.
#
# The question and the theorems are from Wen, Zhang, Lin and Zhang, *From Sparse Dependence to Sparse
# Attention* (arXiv 2410.05459). The network is our reconstruction of theirs, and the experiments are ours.

# %%
from fractions import Fraction
from itertools import combinations, product
from math import comb

import matplotlib.pyplot as plt
import numpy as np
from answers import check_answer

import exactattn as ea
from exactattn import parity, plots
from exactattn.studies import measure_gap

# %% [markdown]
# ## Two bits, by hand
#
# Take two bits, both secret. Here is the whole task.

# %%
task = parity.Task(2, [1, 2])
print("x₁ x₂   step 1   step 2 (the answer)")
for x in product((0, 1), repeat=2):
    first, second = task.answers(x)
    print(f"{x[0]}  {x[1]}    {first}        {second}")
assert [task.answers(x) for x in [(0, 1), (1, 1)]] == [(0, 1), (1, 0)]

# %% [markdown]
# One bit says nothing about the answer: in the rows with $x_2 = 1$, the answer is 1 once and 0 once. But
# suppose that we also know the previous step, which we call the *carry* $c$. Then $x_2$ says everything,
# because the answer is $x_2$ if $c = 0$, and its opposite if $c = 1$. However long the secret is, each step
# depends on just the carry and one input bit. The rest of this notebook follows from that.
#
# ## The network
#
# The network reads the input bits, then a 0 as the first carry, then the steps so far. A *token* is a bit
# together with its position, and is represented by a fixed vector $e$. To predict the next step, the network
# starts from the vector $q$ of the last token, which holds the carry. It has three matrices to learn:
#
# | Matrix | Its job |
# |---|---|
# | $A$ | Gives each token the score $q^\top A e$. Softmax then averages their vectors into $z$. |
# | $V$ | Reads what attention has fetched, as $Vz$. |
# | $U$ | Reads the last token, as $Uq$. |
#
# With $\operatorname{ReLU}(t) = \max(t, 0)$ applied to each entry, and a fixed vector $h$, the output is
#
# $$f = h^\top \operatorname{ReLU}(Uq + Vz).$$
#
# Each entry of $Uq + Vz$ is one *neuron*. The target $y$ is $+1$ if the next step is 1, and $-1$ if it is 0.
# The network is right when the *margin* $yf$ is positive.
#
# ## A network built by hand
#
# Let $A$ give the secret bit of the current step 32 times the weight of any other token. Such attention, with
# nearly all its weight on one token, is called *sparse*. Let $V$ read the weighted mean $a$ of the bits,
# which is then nearly that secret bit, and let $U$ add the carry, to make $w = c + a$. Three neurons, one of
# them constant, give
#
# $$f = -1 + 2\operatorname{ReLU}(w) - 4\operatorname{ReLU}(w - 1).$$
#
# At $w = 0, 1, 2$ this is $-1, 1, -1$, which is the parity of the carry and the secret bit.
#
# Try step 2 on the input 11. The network reads 1, 1, 0, 1, with the weights 1/35, 32/35, 1/35, 1/35. So
# $a = 34/35$ and $c = 1$, which gives $f = -33/35$. That is negative, as it should be for an even parity.

# %%
sequence = task.sequence("11")
w = sequence[-1] + ea.array([1, 32, 1, 1]) / 35 @ sequence
by_hand = -1 + 2 * ea.relu(w) - 4 * ea.relu(w - 1)
network = parity.construct(task)
print(f"by hand: {by_hand}    the library: {network(sequence)[1]}")
assert sequence == (1, 1, 0, 1) and network(sequence)[1] == by_hand == Fraction(-33, 35)

_, ax = plt.subplots(figsize=(6.4, 2.2), layout="constrained")
plots.attention_weights(network.attention(sequence), keys=["x₁", "x₂", "first carry", "step 1"], ax=ax)
ax.set(xlabel="token attended to", ylabel="step predicted")
plt.show()

# %% [markdown]
# ## Both tasks are easy to represent
#
# A similar network solves the direct task. It attends to all the secret bits at once, so that $ka$ counts
# their ones, and $k + 1$ neurons zigzag between $-1$ and $1$. We compute the least margin of each network
# exactly, over all 4,096 inputs of 12 bits, with $k = 4$.

# %%
chain, direct = (parity.Task(12, [9, 2, 5, 11], cot=cot) for cot in (True, False))
margins = [parity.minimum_margin(parity.construct(form), form).value for form in (chain, direct)]
print(f"least margin with a chain: {margins[0]}    without: {margins[1]}")
assert min(margins) > Fraction(3, 4)

# %% [markdown]
# Both are positive, so both networks are right on every input. If the direct task is hard, the cause is not
# the network's size. It must lie in the learning.
#
# ## What the first gradient sees
#
# Training lowers the mean of the *loss* $\max(0, 1 - yf)$, by moving the matrices against its gradient. It
# starts from $A = 0$ and $V = 0$. Attention is then uniform, and which neurons are active depends on the
# carry alone. So the gradient for $V$ asks one question of each input position: *given the carry, does this
# bit tell me anything about the target?*
#
# We answered that by hand. With a chain, the answer is yes at the secret positions and no elsewhere. Without
# one, the carry is always 0, and the answer is no everywhere. Here is the exact gradient, averaged over all
# inputs of 6 bits, for the secret 5, 2, 3. For each position we show the largest entry that belongs to a 1
# there.

# %%
start = parity.symmetric_start(bits=6, steps=3)
print("position:    ", *(f"{position:>6}" for position in range(1, 7)))
largest = {}
for label, cot in (("with a chain:", True), ("without:     ", False)):
    gradient = parity.population_gradient(start, parity.Task(6, [5, 2, 3], cot=cot))
    for_ones = gradient.value_weights[1:12:2]  # Each position has a row for its 0, and then one for its 1.
    largest[cot] = abs(for_ones).max(axis=1)
    print(label, *(f"{size!s:>6}" for size in largest[cot]))
assert [j for j, size in enumerate(largest[True], start=1) if size] == [2, 3, 5]
assert not any(table.any() for table in gradient)

# %% [markdown]
# ## No other start does much better
#
# Perhaps the direct task only needs a luckier start. To see why not, write $y_S(x) = \pm 1$ for the target
# under the secret $S$, and $\mathrm{E}$ for the mean over all inputs.
#
# **Parities are orthogonal.** If $S$ and $T$ are different sets, some bit lies in just one of them. Flipping
# it changes the sign of $y_S\,y_T$, so $\mathrm{E}[y_S\,y_T] = 0$. And of course $\mathrm{E}[y_S^2] = 1$.
#
# **So they share a budget.** For any function $g$ of the input, the correlations $\mathrm{E}[y_S\,g]$ are its
# coordinates along perpendicular unit vectors. (They are called its *Walsh coefficients*.) By Pythagoras,
#
# $$\sum_S \mathrm{E}[y_S\,g]^2 \le \mathrm{E}[g^2].$$
#
# For example, let $g$ be $+1$ if most of three bits are ones, and $-1$ otherwise. Its budget
# $\mathrm{E}[g^2]$ is 1.

# %%
inputs = np.array(list(product((0, 1), repeat=3)))
majority = ea.array(np.where(inputs.sum(axis=1) >= 2, 1, -1))

squares = []
for secret in (secret for k in (1, 2, 3) for secret in combinations((1, 2, 3), k)):
    target = np.where(inputs[:, np.array(secret) - 1].sum(axis=1) % 2, 1, -1)
    correlation = (majority * target).mean()
    squares.append(correlation**2)
    print(f"secret {list(secret)!s:9}  correlation {correlation!s:>4}")
print("sum of the squares:", sum(squares))
assert sum(squares) == 1

# %% [markdown]
# **A gradient is such a correlation.** While $|f| < 1$, the loss is $1 - y_S f$. Its mean gradient is
# $-\mathrm{E}[y_S \nabla f]$, where $\nabla f$ is the vector of the derivatives of $f$ by all the weights. In
# the direct task $\nabla f$ does not depend on the secret, so each of its entries can serve as $g$. There are
# $\binom{n}{k}$ secrets of size $k$, and their squared gradients share the one budget
# $\mathrm{E}\|\nabla f\|^2$. On average each gets at most $1/\binom{n}{k}$ of it, for any weights that keep
# $|f| < 1$.
#
# Here are the exact shares for a network with random weights, on 8 bits.

# %%
random = np.random.default_rng(0)
# The library stores each matrix as a table of its products with the tokens' vectors.
A, U, V = (random.integers(-2, 3, shape) for shape in [(2, 18), (2, 4), (18, 4)])
h = ea.array([1, -1, 1, -1]) / 9
signal = parity.gradient_signal(parity.Network(A, U * Fraction(1, 8), V, h, base=2))
for k in range(1, 5):
    share = signal.by_size[k] / signal.energy
    print(f"k = {k}: the mean share is {float(share):.4f}, and the bound is 1/{comb(8, k)}")
    assert 0 < share <= Fraction(1, comb(8, k))

# %% [markdown]
# The gradient of a single sample has the whole budget as its mean square. So we should expect to need about
# $\binom{n}{k}$ samples, or more, before the signal stands out from the noise. A chain escapes the argument,
# because its carries are part of the input and do depend on the secret.
#
# ## With a chain, three updates are enough
#
# Now we train on random samples, with $n = 30$ and the secret 9, 15, 18, 23. An *update* is one move against
# the gradient, on 2,048 fresh samples. With suitable learning rates, each of three updates does one job.
#
# **Update 1 marks the secret bits in $V$**, as the exact gradient predicted. Each bar shows how differently
# the neurons respond to a 1 and a 0 at that position. The small bars are sampling noise.

# %%
run = parity.train(parity.Task(30, [9, 15, 18, 23]))
plots.value_signal(run).set_title("After update 1")
plt.show()

# %% [markdown]
# **Update 2 moves attention to them.** Now that $V$ responds to the secret bits, looking at the right one
# lowers the loss, so $A$ has a gradient. Each step of the chain comes to attend to its own secret position,
# which is ringed.

# %%
_, panels = plt.subplots(1, 2, figsize=(10, 2.8), layout="constrained")
for update, ax in zip((1, 2), panels):
    plots.learned_attention(run, stage=update, ax=ax).set_title(f"After update {update}")
plt.show()

# %% [markdown]
# **Update 3 fits the neurons** to the parity of the carry and the fetched bit. Only now do the answers become
# right. An input counts as right if all four steps are, so guessing scores 1/16.

# %%
print("updates   attention on the secret   inputs right")
for updates, point in enumerate(run.history):
    print(f"{updates:7}   {point.focus:23.0%}   {point.accuracy:12.0%}")
assert run.history[1].focus < 0.1 < 0.99 < run.history[2].focus
assert run.history[2].accuracy < 0.5 and run.history[3].accuracy == 1

# %% [markdown]
# Those figures are estimates from 1,024 fresh inputs. The library also bounds the margin rigorously over all
# $2^{30}$ inputs, by allowing for the worst that the stray attention could do.

# %%
print(f"least margin: about {float(run.certificate.margin):.3f} or more")
print(f"attention off the secret position: about {float(run.certificate.stray):.0e} or less")
assert run.samples == 6144 and run.certificate.margin > 0 and run.certificate.stray < Fraction(1, 100)

# %% [markdown]
# ## A fair race
#
# Those three updates were tuned for the chain. For a fair comparison, we give both tasks the same network,
# inputs and constant learning rates, and count the samples until 1,024 fresh inputs are all right. At $k = 1$
# the two tasks are the same. We make one run for each $k$, and stop it at 100,000 samples.
#
# A third learner uses no network. Each sample of the direct task is a linear equation modulo 2 for the $n$
# unknowns "is this position secret?", and Gaussian elimination solves such equations.

# %%
gap = measure_gap(30, [1, 2, 3, 4], seeds=1, budget=100_000, progress=False)
plots.samples_against_size(gap)
plt.show()
assert gap.median(1, "cot") == gap.median(1, "direct")
assert gap.median(4, "direct") is None and gap.median(4, "cot") is not None
assert all(gap.median(k, "elimination") < 40 for k in gap.sizes)

# %% [markdown]
# With a chain the cost grows slowly. Without one it grows so fast that $k = 4$ is not solved. Yet elimination
# needs fewer than 40 samples, so the information is there. The paper's lower bound is for learners with too
# little memory to keep the equations.
#
# ## Measuring sparseness, and a trap
#
# Do real language models attend more sparsely when they reason? To ask that, we need a measure. One row of
# attention is the weights $p_1, \dots, p_N$ that one token gives to the $N$ tokens that it sees. Its
# *normalized entropy* is $-\sum_j p_j \ln p_j / \ln N$.

# %%
rows = ea.array([[4, 4, 4], [6, 3, 3], [12, 0, 0]]) / 12
for row in rows:
    print(f"{row!s:15}  {float(parity.entropy(row)):.3f}")
assert parity.entropy(rows[0]) == 1 and parity.entropy(rows[2]) == 0

# %% [markdown]
# The paper's code scores a head by its *lowest* row. But a worked solution has more rows than a short answer,
# and the minimum of more rows is lower by chance. We try it on purely random scores, with no reasoning at
# all, after a question of 60 tokens.


# %%
def random_heads(rows, question=60):
    length = question + rows
    terms = np.exp(2 * random.standard_normal((100, rows, length))) * np.tri(rows, length, question)
    return terms / terms.sum(axis=-1, keepdims=True)


lowest, mean = {}, {}
for count in (6, 100):
    heads = random_heads(count)
    lowest[count], mean[count] = (float(parity.head_entropy(heads, reduce=x).mean()) for x in ("min", "mean"))
    print(f"{count:3} rows:  lowest row {lowest[count]:.2f}   mean row {mean[count]:.2f}")
assert lowest[100] < 0.7 * lowest[6] and abs(mean[100] - mean[6]) < 0.05

# %% [markdown]
# Length alone lowers the score by more than 30%, while the mean hardly moves. That is why the command
# `exactattn entropy`, which measures real language models, also compares equal numbers of rows and a shuffled
# solution.
#
# ## What we know
#
# - **Proved by hand:** the bound $1/\binom{n}{k}$ on the direct task's share of the gradient.
# - **Exact, over all inputs:** the margins and the gradients of the small networks.
# - **Proved for one run:** the trained network is right everywhere, and attends to the secret.
# - **Only sampled:** the counts in the race, and the entropies of random heads.
# - **Not settled by any small instance:** the paper's theorems, which are about large $n$.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# The network built by hand for two bits weighed the secret bit 32 times as much as any other token. What is
# the least whole ratio, from 2 up, that is still right on every input? To find it, look for the input that is
# most at risk in step 2.

# %% [markdown] tags=["solution"]
# **Solution.** The output is positive exactly when $1/2 < w < 3/2$, so $a$ must be on the same side of 1/2 as
# the secret bit. Call the ratio $R$. The worst case is the input 01 in step 2, where the secret bit is a 1
# against three zeros, and $a = R/(R + 3)$. That is above 1/2 from $R = 4$ on.

# %% tags=["solution"]
answer = 4
for ratio in (2, 3, 4):
    worst = parity.minimum_margin(parity.construct(task, ratio=ratio), task)
    print(f"ratio {ratio}: least margin {worst.value}, on the input {worst.input} in step {worst.step}")


# %%
def is_always_right(ratio):
    return ratio > 1 and parity.minimum_margin(parity.construct(task, ratio=ratio), task).value > 0


check_answer(answer, lambda R: is_always_right(R) and not is_always_right(R - 1), "When is f positive?")

# %% [markdown]
# ### Exercise 2
#
# The direct task's first gradient vanished for $k = 3$. For which $k$ from 1 to 6 does it not vanish, and
# why? Give them as a list.

# %% [markdown] tags=["solution"]
# **Solution.** Only for $k = 1$. At the start, the gradient asks about one input bit at a time. If the secret
# has two or more positions, then one of them is not the bit in question, and it makes the target a fair coin
# whatever that bit is.

# %% tags=["solution"]
answer = [1]


# %%
def has_a_first_gradient(k):
    task = parity.Task.random(6, k, cot=False)
    return any(table.any() for table in parity.population_gradient(parity.symmetric_start(6, 1), task))


check_answer(
    answer,
    lambda sizes: list(sizes) == [k for k in range(1, 7) if has_a_first_gradient(k)],
    "When does one bit say something about the target?",
)

# %% [markdown]
# ### Exercise 3
#
# Gaussian elimination succeeds when its $N$ random equations in $n$ unknowns have rank $n$. Find the chance
# of that, by adding one column at a time. What is the least $N$ that succeeds 99 times in 100, for $n = 30$?

# %% [markdown] tags=["solution"]
# **Solution.** Each column is one of $2^N$ vectors, and it must avoid the $2^i$ sums of the $i$ columns
# before it. So the chance is $\prod_{i=0}^{n-1}(1 - 2^{i-N})$, which is about $1 - 2^{n-N}$. Seven spare
# equations are enough, so $N = 37$, whatever $k$ is.

# %% tags=["solution"]
answer = next(N for N in range(30, 60) if np.prod(1 - 2.0 ** (np.arange(30) - N)) > 0.99)
assert answer == 37
answer

# %%
check_answer(
    answer,
    lambda N: parity.elimination_success(30, N - 1) < Fraction(99, 100) < parity.elimination_success(30, N),
    "Each column must avoid the sums of the columns before it.",
)

# %% [markdown]
# ### Exercise 4
#
# Does *representing* a parity need sparse attention? Suppose that attention is uniform over the 13 tokens of
# the direct task on 12 bits, and that $V$ gives the value 0 to every token except a 1 at a secret position.
# What value must those get, for $Vz$ to count them?

# %% [markdown] tags=["solution"]
# **Solution.** Each token has the weight 1/13, so the value must be 13. The zigzag of neurons then gives
# exactly $\pm 1$. So no sparse attention is needed to represent a parity. It is how training with a chain
# *finds* the secret. The library builds this network too.

# %% tags=["solution"]
answer = 13
uniform = parity.construct_uniform(direct)
margin = parity.minimum_margin(uniform, direct).value
entropy = parity.head_entropy(uniform.attention(direct.sequence("0" * 12)))
print(f"least margin {margin}, normalized entropy {entropy}")
assert margin == entropy == 1

# %%
check_answer(
    answer,
    lambda value: value == parity.construct_uniform(direct).value_weights.max(),
    "What weight does each token get?",
)
