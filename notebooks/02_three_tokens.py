# %% [markdown]
# # 2. Why three tokens identify a model, and two do not
#
# **How long must inputs be before a model's outputs determine its heads?**
#
# As in notebook 1, a model $F$ is a sum of heads $(W, v)$. Some changes to it can never be seen: reordering
# the heads, splitting one into two with the same $W$, or adding one with $v = 0$. The *canonical form* undoes
# them. It merges heads with equal $W$ by adding their $v$, drops those with $v = 0$, and ignores the order.
#
# Proposition 3.1 of Kim, Kim and Guo, *Provably Learning Multi-Head Attention with Queries* (arXiv
# 2608.03294), says that two models which agree on all inputs of three tokens have the same canonical form.
# The proof below, and the case of two tokens, are ours.

# %%
from fractions import Fraction

import matplotlib.pyplot as plt
from answers import check_answer

import exactattn as ea
from proofs_check import assume, check, claim, spaces

untidy = ea.Attention([([[1]], [2]), ([[5]], [0]), ([[1]], [-1])])
assert untidy.canonical() == ea.Attention([([[1]], [1])])
print(untidy, "Its canonical form:", untidy.canonical(), sep="\n")

# %% [markdown]
# ## A head and its mirror image, by hand
#
# The *mirror image* of the head $(W, v)$ is $(-W, v)$. Work in base 2, with tokens of one entry. The model
# `mirror` has the head $(1, 1)$ and its mirror image. The model `uniform` has the single head $(0, 2)$, which
# weighs all tokens equally.
#
# On the tokens 2, 1 the first head has the weights 2/3, 1/3, and its mirror image has 1/3, 2/3. Together they
# give $5/3 + 4/3 = 3$, just as the uniform head does.
#
# Now repeat the last token. On 2, 1, 1 the first token gets the weight 1/2 from one head and 1/5 from the
# other, so `mirror` gives $3/2 + 6/5 = 27/10$. But `uniform` gives $8/3$.

# %%
mirror = ea.Attention([([[1]], [1]), ([[-1]], [1])], base=2)
uniform = ea.Attention([([[0]], [2])], base=2)

for tokens in (ea.array([2, 1]), ea.array([2, 1, 1])):
    X = tokens[:, None]
    print(f"tokens {tokens}: weights {ea.softmax(tokens, base=2)} and {ea.softmax(-tokens, base=2)}")
    print(f"    mirror gives {mirror(X)}, and uniform gives {uniform(X)}")
assert mirror(X[:2]) == uniform(X[:2]) == 3 and (mirror(X), uniform(X)) == (Fraction(27, 10), Fraction(8, 3))

# %% [markdown]
# ## The reason is a symmetry
#
# Return to base $e$. Let the input be one token followed by $m$ copies of another, and let the first token's
# logit lead by $x$. Its weight is then
#
# $$p_m(x) = \frac{e^x}{e^x + m},$$
#
# and a mirror image gives it $p_m(-x)$. For $m = 1$ the two always add up to 1. For $m = 2$ their sum depends
# on $x$, so it betrays $W$.


# %%
def p(m, x):
    return ea.exp(x) / (ea.exp(x) + m)


xs = ea.array(range(-48, 49)) / 8
assert p(1, xs) + p(1, -xs) == 1

_, panels = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
for m, ax, title in zip((1, 2), panels, ("Two tokens: the sum is flat", "Three tokens: the sum dips")):
    ax.plot(xs, p(m, xs), color="#0072B2", label="head")
    ax.plot(xs, p(m, -xs), "--", color="#D55E00", label="mirror image")
    ax.plot(xs, p(m, xs) + p(m, -xs), color="black", label="sum")
    ax.set(title=title, xlabel="lead $x$ of the first token's logit")
panels[0].set_ylabel("weight of the first token")
panels[0].legend(loc="center left", fontsize="small")
plt.show()

# %% [markdown]
# A picture is not a proof. A *claim* is a function that should return True, with a *space* that says what
# each argument ranges over. Here every entry is a `symbol()`, which stands for any real number. So `check`
# proves the identity for all heads and all pairs of tokens in dimension 2. Notebook 6 says more about claims.

# %%
real = spaces.symbol()


@claim(W=spaces.matrices(2, 2, real), v=spaces.vectors(2, real), X=spaces.tokens(2, 2, real))
def mirrors_attend_uniformly(W, v, X):
    return ea.Attention([(W, v), (-W, v)])(X) == ea.Attention([(0 * W, 2 * v)])(X)


result = check(mirrors_attend_uniformly)
assert result.verdict == "proved"
print(result)

# %% [markdown]
# ## Why three tokens are enough
#
# Suppose that two models agree on all inputs of three tokens. Subtract them: put all their heads into one
# model, with the $v$ of the second model negated, and take its canonical form. This *difference* gives 0 on
# every input of three tokens, and we must show that it has no heads.
#
# **Step 1: reduce to one variable.** Choose vectors $q$ and $u$ and a number $t$, and use the input
# $[q + tu,\, q,\, q]$. For a head $(W, v)$, call $s = u^\top W q$ its *slope* and $c = u^\top v$ its
# *coefficient*. The first token's logit leads by $st$ and its value leads by $ct$, so the head returns
# $q^\top v + ct\,p_2(st)$. Let the machine confirm that in dimension 2.

# %%
plane = spaces.vectors(2, real)


@claim(W=spaces.matrices(2, 2, real), v=plane, q=plane, u=plane, t=real)
def one_variable(W, v, q, u, t):
    s, c = u @ W @ q, u @ v
    return ea.Attention([(W, v)])([q + t * u, q, q]) == q @ v + c * t * p(2, s * t)


result = check(one_variable)
assert result.verdict == "proved"
print(result)

# %% [markdown]
# The heads of the difference have distinct $W$ and non-zero $v$. So we can choose $u$ and $q$ to make all
# slopes distinct and all coefficients non-zero: that only means avoiding the zeros of a few polynomials.
# Write $c_s$ for the coefficient of the head with slope $s$, and $c_s = 0$ if there is none. Subtract the
# output at $t = 0$, and divide by $t$:
#
# $$\sum_s c_s\, p_2(st) = 0 \quad \text{for all } t \ne 0. \qquad (\ast)$$
#
# **Step 2: see how a weight settles.** Take $r > 0$, and let $t$ grow. Then $p_m(rt)$ tends to 1 and
# $p_m(-rt)$ tends to 0. Both close in at the rate $e^{-rt}$, but with different factors:
#
# $$p_m(rt) - 1 \approx -m\, e^{-rt}, \qquad p_m(-rt) \approx \frac1m\, e^{-rt}.$$
#
# For $m = 2$ and $r = 1$, multiplying by $e^t$ should bring out the factors $-2$ and $1/2$.

# %%
for t in (1, 5, 10, 20):
    rising, falling = ea.exp(t) * (p(2, t) - 1), ea.exp(t) * p(2, -t)
    print(f"t = {t:2}:  {float(rising):.8f}  {float(falling):.8f}")
assert abs(rising + 2) < 1e-8 and abs(falling - Fraction(1, 2)) < 1e-8

# %% [markdown]
# **Step 3: look at the slowest heads.** Suppose that some head has a slope other than 0, and let $r$ be the
# least size $|s|$ of such a slope. Subtract from $(\ast)$ its limit as $t \to +\infty$, and multiply by
# $e^{rt}$. A head of slope 0 is constant, so it has gone. Heads with $|s| > r$ settle faster, so they vanish
# in the limit. Only the slopes $r$ and $-r$ remain, with the factors of step 2. As $t \to -\infty$ the two
# swap roles. That gives two equations:
#
# $$-2\,c_r + \tfrac12\,c_{-r} = 0, \qquad \tfrac12\,c_r - 2\,c_{-r} = 0.$$
#
# With $m$ copies of $q$ they would have $m$ in place of 2. Are they independent?


# %%
def equations(m):
    return ea.array([[-m, Fraction(1, m)], [Fraction(1, m), -m]])


for m in (2, 1):
    print(f"{m + 1} tokens: the matrix {equations(m)} has determinant {ea.det(equations(m))}")
assert ea.det(equations(2)) == Fraction(15, 4) and equations(1) @ [1, 1] == 0

# %% [markdown]
# With three tokens they are, so $c_r = c_{-r} = 0$. That contradicts the choice of $r$. Only the slope 0 is
# left, and then $(\ast)$ reads $c_0/3 = 0$. The difference has no heads, and the proof is complete. ∎
#
# With two tokens the determinant is 0. Both equations say only that $c_r = c_{-r}$, which is a head and its
# mirror image.
#
# The proof assistant Coq checks this proof for every dimension and every number of heads. The manual's page
# "Proofs in Coq" (`docs/coq.md`) says how to run it.
#
# ## Let the machine find the exception
#
# Suppose that we had not thought of mirrors, and believed that two tokens suffice.
# `ea.separating_input(a, b, length)` returns an input of that length on which two models differ, or `None` if
# there is none. `assume` states a hypothesis. `check` tries models with small whole entries, and returns a
# counterexample, which it calls a *witness*.


# %%
@claim(a=spaces.attention(dim=1, heads=2), b=spaces.attention(dim=1, heads=1))
def two_tokens_suffice(a, b):
    """Models that agree on every input of length two are the same."""
    assume(ea.separating_input(a, b, length=2) is None)
    return a.canonical() == b.canonical()


result = check(two_tokens_suffice)
assert result.verdict == "refuted"
print(result)

# %% [markdown]
# It has found our mirror images. As the proposition promises, three tokens tell these two models apart.

# %%
a, b = result.witness["a"], result.witness["b"]
X = ea.separating_input(a, b, length=3)
print(f"On the tokens {X[:, 0]} they give {float(a(X)):.4f} and {float(b(X)):.4f}.")
assert len(X) == 3 and a(X) != b(X)

# %% [markdown]
# ## What we know
#
# Two tokens do not identify a model: the machine proved the identity for mirror images in dimension 2, and
# found an exact counterexample. Three tokens do, by the proof above, which holds in every dimension. The
# proof takes limits, so it does not say how to *find* the heads from finitely many outputs. Notebook 3 does.

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# What does an input of a single token reveal of a model? Set `answer` to a model of one head that agrees with
# `three_heads` on all such inputs.

# %%
three_heads = ea.Attention([([[3]], [1]), ([[-1]], [4]), ([[2]], [-2])])

# %% [markdown] tags=["solution"]
# **Solution.** A single token $q$ has the weight 1 in every head, whatever $W$ is. So the output is $q$ times
# the sum of the $v$, and only that sum shows. Here it is 3, and any $W$ will do.

# %% tags=["solution"]
answer = ea.Attention([([[0]], [3])])


# %%
def stands_in_for(model, length):
    return lambda single: len(single.heads) == 1 and ea.separating_input(model, single, length=length) is None


check_answer(answer, stands_in_for(three_heads, length=1), "What weight does a lone token get?")

# %% [markdown]
# ### Exercise 2
#
# Find a model of one head that agrees, on all inputs of two tokens, with the model `pair`.

# %%
pair = ea.Attention([([[3]], [1]), ([[0]], [-2])])

# %% [markdown] tags=["solution"]
# **Solution.** On two tokens, the head $(3, 1)$ and its mirror image $(-3, 1)$ add up to $(0, 2)$. So
# $(3, 1)$ minus $(0, 2)$ acts as minus the mirror image, which is the head $(-3, -1)$.

# %% tags=["solution"]
answer = ea.Attention([([[-3]], [-1])])

# %%
check_answer(answer, stands_in_for(pair, length=2), "Rearrange the identity for mirror images.")

# %% [markdown]
# ### Exercise 3
#
# Does the proof work for four tokens, $[q + tu, q, q, q]$? Work out by hand the determinant of the two
# equations in step 3, and give it as a `Fraction`.

# %% [markdown] tags=["solution"]
# **Solution.** It does. With $m$ copies of $q$ the determinant is $m^2 - 1/m^2$, which is $80/9$ for $m = 3$.
# It vanishes only at $m = 1$, so every fixed length from three tokens on identifies the model.

# %% tags=["solution"]
answer = Fraction(80, 9)

# %%
check_answer(answer, lambda det: det == ea.det(equations(3)), "There are m = 3 copies of q.")
