"""Thirty true lemmas for every length, model-written from the manual alone, without sight of the search."""

import numpy as np

import exactattn as ea
from proofs_check import assume, claim, spaces

V = spaces.vectors("n")
P = spaces.simplex("n", positive=True)
K = spaces.index("n")
REAL = spaces.symbol()
POS = spaces.symbol(positive=True)
UNIT = spaces.interval(0, 1)


def kl(p, q):
    return (p * np.log(p / q)).sum()


# Log-sum-exp


@claim(z=V, tau=POS)
def lse_smooth_max_sandwich(z, tau):
    """Standard. The sum of exp(z/tau) lies between its largest term and n times that term."""
    smooth = tau * ea.logsumexp(z / tau)
    return (z.max() <= smooth) & (smooth <= z.max() + tau * np.log(z.size))


@claim(z=V, p=P, tau=POS)
def lse_gibbs_variational(z, p, tau):
    """Standard. The right side less the left is tau KL(p, softmax(z/tau))."""
    return p @ z + tau * ea.entropy(p) <= tau * ea.logsumexp(z / tau)


@claim(x=V, y=V, beta=POS)
def lse_descent_lemma(x, y, beta):
    """Standard. The Hessian form is beta Var_p(d) <= beta max d^2; apply Taylor's theorem."""
    d = y - x
    linear = ea.logsumexp(beta * x) / beta + ea.softmax(beta * x) @ d
    return ea.logsumexp(beta * y) / beta <= linear + beta / 2 * abs(d).max() ** 2


@claim(z=V, s=POS, t=POS)
def lse_grows_with_temperature(z, s, t):
    """Standard. The derivative of t lse(z/t) in t is the entropy of softmax(z/t), which is not negative."""
    assume(s <= t)
    return s * ea.logsumexp(z / s) <= t * ea.logsumexp(z / t)


@claim(x=V, y=V, lam=UNIT)
def lse_convex(x, y, lam):
    """Standard. Hölder's inequality with exponents 1/lam and 1/(1 - lam)."""
    return ea.logsumexp(lam * x + (1 - lam) * y) <= lam * ea.logsumexp(x) + (1 - lam) * ea.logsumexp(y)


# Divergences


@claim(x=V, y=V, tau=POS)
def kl_of_softmaxes_by_sup_norm(x, y, tau):
    """Standard.

    Each log ratio is (x_i - y_i)/tau less a difference of lse, and each is at most max|x - y|/tau.
    """
    return kl(ea.softmax(x / tau), ea.softmax(y / tau)) <= 2 * abs(x - y).max() / tau


@claim(p=P, q=P)
def kl_below_log_one_plus_chi_square(p, q):
    """Standard. Jensen: E_p log(p/q) <= log E_p(p/q) = log(1 + chi^2)."""
    return kl(p, q) <= np.log(1 + ((p - q) ** 2 / q).sum())


@claim(p=P, q=P)
def hellinger_below_kl(p, q):
    """Standard. -log u >= 1 - u at u = sqrt(q/p) gives KL >= 2 - 2 sum sqrt(pq)."""
    return ((np.sqrt(p) - np.sqrt(q)) ** 2).sum() <= kl(p, q)


@claim(p=P, q=P)
def jensen_shannon_below_log_two(p, q):
    """Standard. p/m <= 2 and q/m <= 2 entry by entry."""
    m = (p + q) / 2
    return (kl(p, m) + kl(q, m)) / 2 <= np.log(2)


@claim(p=P, q=P)
def bretagnolle_huber(p, q):
    """Standard. 1 - TV^2 = sum min * sum max >= (sum sqrt(pq))^2 >= exp(-KL): Cauchy-Schwarz, Jensen."""
    return (abs(p - q).sum() / 2) ** 2 <= 1 - np.exp(-kl(p, q))


# Entropy


@claim(z=V, b=POS, tau=POS)
def entropy_of_bounded_scores(z, b, tau):
    """Standard. Each weight is at most exp(2b/tau)/n, and H >= -log max p."""
    assume(abs(z) <= b)
    return ea.entropy(ea.softmax(z / tau)) >= np.log(z.size) - 2 * b / tau


@claim(p=P)
def collision_entropy_below_shannon(p):
    """Standard. Jensen: E_p log p <= log E_p p."""
    return -np.log((p**2).sum()) <= ea.entropy(p)


@claim(z=V, s=POS, t=POS)
def entropy_grows_with_temperature(z, s, t):
    """Standard. In the inverse temperature beta, the derivative of the entropy is -beta Var_p(z)."""
    assume(s <= t)
    return ea.entropy(ea.softmax(z / s)) <= ea.entropy(ea.softmax(z / t))


@claim(p=P, eps=UNIT)
def label_smoothing_raises_entropy(p, eps):
    """Standard. Entropy is concave, and the uniform distribution has entropy log n."""
    return ea.entropy((1 - eps) * p + eps / p.size) >= (1 - eps) * ea.entropy(p) + eps * np.log(p.size)


@claim(p=P, k=K)
def fano_bound(p, k):
    """Standard. By grouping, H = h(p_k) + (1 - p_k) H(rest) <= log 2 + (1 - p_k) log n."""
    return ea.entropy(p) <= np.log(2) + (1 - p[k]) * np.log(p.size)


# Attention sinks


@claim(z=V, v=V, s=REAL)
def sink_is_a_sigmoid_gate(z, v, s):
    """Standard. With Z = sum exp z, Z/(Z + exp s) = sigmoid(log Z - s)."""
    out = np.exp(z) @ v / (np.exp(s) + np.exp(z).sum())
    return out == ea.sigmoid(ea.logsumexp(z) - s) * (ea.softmax(z) @ v)


@claim(z=V, k=K, gap=POS, tau=POS)
def sink_with_a_margin_takes_the_weight(z, k, gap, tau):
    """Standard. 1/p_k = 1 + the sum over the n - 1 others of exp((z_i - z_k)/tau)."""
    assume(z[np.arange(z.size) != k] <= z[k] - gap)
    return ea.softmax(z / tau)[k] >= 1 / (1 + (z.size - 1) * np.exp(-gap / tau))


@claim(z=V, v=V, k=K, eps=POS, b=POS)
def sink_with_no_value_silences_the_head(z, v, k, eps, b):
    """Standard. The other tokens weigh at most eps together, and each value is at most b."""
    p = ea.softmax(z)
    assume(p[k] >= 1 - eps)
    assume(v[k] == 0)
    assume(abs(v) <= b)
    return abs(p @ v) <= eps * b


@claim(z=V, s=REAL, b=POS)
def bounded_sink_fades_with_length(z, s, b):
    """Standard. The weight rises with s and falls with each z_i; put s = b and z_i = -b."""
    assume(abs(z) <= b)
    assume(abs(s) <= b)
    return np.exp(s) / (np.exp(s) + np.exp(z).sum()) <= 1 / (1 + z.size * np.exp(-2 * b))


@claim(z=V, v=V, k=K)
def evicting_the_sink(z, v, k):
    """Standard. out = p_k v_k + (1 - p_k) rest, so out - rest = p_k (v_k - rest), and |rest| <= max|v|."""
    assume(z.size >= 2)
    p = ea.softmax(z)
    kept = np.where(np.arange(z.size) != k, np.exp(z), 0)
    rest = kept @ v / kept.sum()
    return abs(p @ v - rest) <= 2 * p[k] * abs(v).max()


# Norms and normalisation


@claim(x=V, eps=POS)
def layer_norm_lies_in_a_ball(x, eps):
    """Standard. The squared norm is n var/(var + eps)."""
    return ea.norm(ea.layer_norm(x, eps)) <= np.sqrt(x.size)


@claim(x=V, g=V, eps=POS)
def rms_norm_with_gain(x, g, eps):
    """Standard.

    The normalised vector has norm at most sqrt n, and the gain scales each entry by at most max|g|.
    """
    return ea.norm(g * ea.rms_norm(x, eps)) <= np.sqrt(x.size) * abs(g).max()


@claim(q=V, k=V, eps=POS)
def qk_norm_bounds_the_score(q, k, eps):
    """Standard. Cauchy-Schwarz on two vectors of norm at most sqrt n."""
    return abs(ea.rms_norm(q, eps) @ ea.rms_norm(k, eps)) / np.sqrt(q.size) <= np.sqrt(q.size)


@claim(x=V, y=V)
def normalising_is_lipschitz_away_from_zero(x, y):
    """Standard. Add and subtract y/|x|, and use the triangle inequality and its reverse."""
    assume(ea.norm(x) > 0)
    assume(ea.norm(y) > 0)
    return ea.norm(x / ea.norm(x) - y / ea.norm(y)) <= 2 * ea.norm(x - y) / ea.norm(x)


@claim(z=V, tau=POS)
def norm_of_attention_weights(z, tau):
    """Standard. 1 = (sum p)^2 <= n sum p^2 by Cauchy-Schwarz, and p^2 <= p."""
    length = ea.norm(ea.softmax(z / tau))
    return (1 / np.sqrt(z.size) <= length) & (length <= 1)


# Perturbation of weights or outputs


@claim(x=V, y=V, tau=POS)
def softmax_l1_by_sup_norm(x, y, tau):
    """Standard. Along the segment, the derivative has l1 norm E_p|d - E_p d|/tau <= 2 max|d|/tau."""
    return abs(ea.softmax(x / tau) - ea.softmax(y / tau)).sum() <= 2 * abs(x - y).max() / tau


@claim(z=V, d=V, eps=POS)
def quantised_scores_give_relative_error(z, d, eps):
    """Standard. The ratio of the weights lies in [exp(-2 eps), exp(2 eps)], and 1 - exp(-u) <= exp(u) - 1."""
    assume(abs(d) <= eps)
    p = ea.softmax(z)
    return abs(ea.softmax(z + d) - p) <= (np.exp(2 * eps) - 1) * p


@claim(x=V, y=V, v=V, w=V)
def output_under_two_perturbations(x, y, v, w):
    """Standard. p.v - q.w = (p - q).v + q.(v - w); Hölder, and |p - q|_1 <= 2 max|x - y|."""
    change = ea.softmax(x) @ v - ea.softmax(y) @ w
    return abs(change) <= 2 * abs(x - y).max() * abs(v).max() + abs(v - w).max()


@claim(x=V, y=V, beta=POS)
def softmax_is_cocoercive(x, y, beta):
    """Standard. softmax(beta x) is the gradient of a convex, beta-smooth function (Baillon-Haddad)."""
    change = ea.softmax(beta * x) - ea.softmax(beta * y)
    return change @ (x - y) >= (change**2).sum() / beta


@claim(a=V, b=V, v=V, eps=POS)
def approximate_kernel_output(a, b, v, eps):
    """Standard. With A, B the sums, |a/A - b/B|_1 <= |a - b|_1/A + |B - A|/A <= 2 eps; then Hölder."""
    assume(a > 0)
    assume(eps < 1)
    assume(abs(b - a) <= eps * a)
    return abs(a @ v / a.sum() - b @ v / b.sum()) <= 2 * eps * abs(v).max()
