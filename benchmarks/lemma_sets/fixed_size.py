"""Thirty-six lemmas from the appendices of attention papers, each beside a false neighbour.

Every claim ranges over real values at one small size, and is written as a user would first write it.
Statements and constants are in our own words. σ is softmax and lse is log-sum-exp.
"""

from fractions import Fraction as F

import exactattn as ea
from proofs_check import assume, claim, spaces

R = spaces.symbol()
POS = spaces.symbol(positive=True)
UNIT = spaces.interval(0, 1)
R2, R3, R4 = (spaces.vectors(n, R) for n in (2, 3, 4))
POS3 = spaces.vectors(3, POS)
EPS = F(1, 10**5)


def lse(z):
    return ea.log(sum(ea.exp(t) for t in z))


def entropy(p):
    return -sum(t * ea.log(t) for t in p)


def sigmoid(x):
    return 1 / (1 + ea.exp(-x))


def dist(x, y, p=2):
    return ea.norm(ea.subtract(x, y), p)


def osc(v):
    return ea.maximum(v) - ea.minimum(v)


def simplex(w):
    return tuple(t / sum(w) for t in w)


def mix(z, v):
    return ea.dot(ea.softmax(z), v)


def quad(A, v):
    return ea.dot(v, ea.matmul(A, v))


def variance(p, z):
    return ea.dot(p, [t * t for t in z]) - ea.dot(p, z) ** 2


def rms_norm(x, eps=0):
    return ea.scale(1 / ea.sqrt(ea.dot(x, x) / len(x) + eps), x)


def layer_norm(x, eps=0):
    return rms_norm([t - sum(x) / len(x) for t in x], eps)


# Lipschitz bounds


@claim(x=R3, y=R3)
def lipschitz_l2(x, y):
    """‖σx − σy‖₂ ≤ ½‖x − y‖₂."""
    return dist(ea.softmax(x), ea.softmax(y)) <= dist(x, y) / 2


@claim(x=R3, y=R3)
def lipschitz_l2_false(x, y):
    """False with 0.49: two close logits move apart, far above the third."""
    return dist(ea.softmax(x), ea.softmax(y)) <= F("0.49") * dist(x, y)


@claim(x=R2, y=R2)
def lipschitz_linf(x, y):
    """‖σx − σy‖∞ ≤ ½‖x − y‖∞."""
    return dist(ea.softmax(x), ea.softmax(y), "inf") <= dist(x, y, "inf") / 2


@claim(x=R2, y=R2)
def lipschitz_linf_false(x, y):
    """False with 0.45."""
    return dist(ea.softmax(x), ea.softmax(y), "inf") <= F("0.45") * dist(x, y, "inf")


@claim(x=R3, y=R3)
def monotone(x, y):
    """⟨σx − σy, x − y⟩ ≥ 0."""
    return ea.dot(ea.subtract(ea.softmax(x), ea.softmax(y)), ea.subtract(x, y)) >= 0


@claim(x=R3, y=R3)
def monotone_false(x, y):
    """False: not strictly monotone, on the thin set where x − y is constant."""
    assume(x != y)
    return ea.dot(ea.subtract(ea.softmax(x), ea.softmax(y)), ea.subtract(x, y)) > 0


# The Jacobian


def covariance(p, c=1):
    return tuple(tuple(c * p[i] * ((i == j) - p[j]) for j in range(len(p))) for i in range(len(p)))


@claim(z=R3, beta=POS)
def jacobian_formula(z, beta):
    """The Jacobian of σ(βz) is β(diag p − ppᵀ)."""
    return ea.jacobian(lambda u: ea.softmax(ea.scale(beta, u)), z) == covariance(
        ea.softmax(ea.scale(beta, z)), beta
    )


@claim(z=R3, beta=POS)
def jacobian_formula_false(z, beta):
    """False without the factor β."""
    return ea.jacobian(lambda u: ea.softmax(ea.scale(beta, u)), z) == covariance(
        ea.softmax(ea.scale(beta, z))
    )


@claim(z=R3, v=R3)
def jacobian_psd(z, v):
    """vᵀJv ≥ 0."""
    return quad(ea.jacobian(ea.softmax, z), v) >= 0


@claim(z=R3, v=R3)
def jacobian_psd_false(z, v):
    """False: J is not definite, along one line."""
    assume(ea.dot(v, v) > 0)
    return quad(ea.jacobian(ea.softmax, z), v) > 0


@claim(z=R3, v=R3)
def jacobian_half(z, v):
    """vᵀJv ≤ ½‖v‖²."""
    return quad(ea.jacobian(ea.softmax, z), v) <= ea.dot(v, v) / 2


@claim(z=R3, v=R3)
def jacobian_half_false(z, v):
    """False with 0.499, near p = (½, ½, 0) only."""
    return quad(ea.jacobian(ea.softmax, z), v) <= F("0.499") * ea.dot(v, v)


# Log-sum-exp and the Gibbs formula


@claim(z=R3)
def lse_bounds(z):
    """max z ≤ lse z ≤ max z + log n."""
    return max(z) <= lse(z) <= max(z) + ea.log(3)


@claim(z=R3)
def lse_bounds_false(z):
    """False with 1.09 for log 3."""
    return max(z) <= lse(z) <= max(z) + F("1.09")


@claim(x=R2, y=R2, t=UNIT)
def lse_convex(x, y, t):
    """lse is convex."""
    return lse(ea.add(ea.scale(t, x), ea.scale(1 - t, y))) <= t * lse(x) + (1 - t) * lse(y)


@claim(x=R2, y=R2, t=spaces.interval(0, "1.01"))
def lse_convex_false(x, y, t):
    """False when t may pass 1."""
    return lse(ea.add(ea.scale(t, x), ea.scale(1 - t, y))) <= t * lse(x) + (1 - t) * lse(y)


@claim(x=R3, y=R3)
def lse_lipschitz(x, y):
    """|lse x − lse y| ≤ ‖x − y‖∞."""
    return abs(lse(x) - lse(y)) <= dist(x, y, "inf")


@claim(x=R3, y=R3)
def lse_lipschitz_false(x, y):
    """False: it is no 0.999-contraction in ℓ₂, where one logit leads by 7 or more."""
    return abs(lse(x) - lse(y)) <= F("0.999") * dist(x, y)


@claim(z=R3, w=POS3)
def gibbs_variational(z, w):
    """⟨q, z⟩ + H(q) ≤ lse z on the simplex."""
    q = simplex(w)
    return ea.dot(q, z) + entropy(q) <= lse(z)


@claim(z=R3, w=POS3)
def gibbs_variational_false(z, w):
    """False with 1.01·H."""
    q = simplex(w)
    return ea.dot(q, z) + F("1.01") * entropy(q) <= lse(z)


# Divergences


@claim(x=R3, y=R3)
def kl_nonnegative(x, y):
    """KL(σx‖σy) ≥ 0."""
    return ea.kl_divergence(ea.softmax(x), ea.softmax(y)) >= 0


@claim(x=R3, y=R3)
def kl_nonnegative_false(x, y):
    """False when q = eʸ/3 is not normalised."""
    return sum(p * ea.log(p / (ea.exp(t) / 3)) for p, t in zip(ea.softmax(x), y)) >= 0


@claim(p=UNIT, q=UNIT)
def pinsker(p, q):
    """KL ≥ 2·TV² for two outcomes."""
    assume(0 < p < 1 and 0 < q < 1)
    return ea.kl_divergence([p, 1 - p], [q, 1 - q]) >= 2 * (p - q) ** 2


@claim(p=UNIT, q=UNIT)
def pinsker_false(p, q):
    """False with 2.01, near p = q = ½ only."""
    assume(0 < p < 1 and 0 < q < 1)
    return ea.kl_divergence([p, 1 - p], [q, 1 - q]) >= F("2.01") * (p - q) ** 2


@claim(x=R3, y=R3)
def hellinger_below_tv(x, y):
    """H² ≤ TV."""
    p, q = ea.softmax(x), ea.softmax(y)
    return ea.hellinger_squared(p, q) <= ea.total_variation(p, q)


@claim(x=R3, y=R3)
def hellinger_below_tv_false(x, y):
    """False with 0.99, for nearly disjoint supports."""
    p, q = ea.softmax(x), ea.softmax(y)
    return ea.hellinger_squared(p, q) <= F("0.99") * ea.total_variation(p, q)


@claim(x=R2, y=R2)
def tv_below_hellinger(x, y):
    """TV² ≤ 2H²."""
    p, q = ea.softmax(x), ea.softmax(y)
    return ea.total_variation(p, q) ** 2 <= 2 * ea.hellinger_squared(p, q)


@claim(x=R2, y=R2)
def tv_below_hellinger_false(x, y):
    """False with 1.9."""
    p, q = ea.softmax(x), ea.softmax(y)
    return ea.total_variation(p, q) ** 2 <= F("1.9") * ea.hellinger_squared(p, q)


# Entropy and temperature


@claim(z=R3)
def entropy_at_most_log_n(z):
    """H(σz) ≤ log n."""
    return entropy(ea.softmax(z)) <= ea.log(3)


@claim(z=R3)
def entropy_at_most_log_n_false(z):
    """False when strict."""
    return entropy(ea.softmax(z)) < ea.log(3)


@claim(z=R2, a=POS, b=POS)
def entropy_falls_with_beta(z, a, b):
    """0 < a ≤ b gives H(σ(bz)) ≤ H(σ(az))."""
    assume(a <= b)
    return entropy(ea.softmax(ea.scale(b, z))) <= entropy(ea.softmax(ea.scale(a, z)))


@claim(z=R2, a=R, b=POS)
def entropy_falls_with_beta_false(z, a, b):
    """False when a may be negative."""
    assume(a <= b)
    return entropy(ea.softmax(ea.scale(b, z))) <= entropy(ea.softmax(ea.scale(a, z)))


@claim(z=R3, beta=POS)
def entropy_slope(z, beta):
    """dH(σ(βz))/dβ = −β Var z."""
    slope = ea.derivative(lambda b: entropy(ea.softmax(ea.scale(b, z))), beta)
    return slope == -beta * variance(ea.softmax(ea.scale(beta, z)), z)


@claim(z=R3, beta=POS)
def entropy_slope_false(z, beta):
    """False without the factor β."""
    slope = ea.derivative(lambda b: entropy(ea.softmax(ea.scale(b, z))), beta)
    return slope == -variance(ea.softmax(ea.scale(beta, z)), z)


# Dispersion and hardmax


@claim(z=R4)
def dispersion(z):
    """e^−δ/n ≤ σ(z)₀ ≤ e^δ/n, δ = max − min."""
    delta = max(z) - min(z)
    return ea.exp(-delta) / 4 <= ea.softmax(z)[0] <= ea.exp(delta) / 4


@claim(z=R4)
def dispersion_false(z):
    """False with 0.7δ in the upper bound; the sharp factor is ¾."""
    delta = max(z) - min(z)
    return ea.exp(-delta) / 4 <= ea.softmax(z)[0] <= ea.exp(F("0.7") * delta) / 4


@claim(z=spaces.vectors(4, spaces.interval(-1, 1)))
def bounded_logits(z):
    """Logits in [−1, 1] give no weight above 1/(1 + 3e⁻²)."""
    return max(ea.softmax(z)) <= 1 / (1 + 3 * ea.exp(-2))


@claim(z=spaces.vectors(4, spaces.interval(-1, 1)))
def bounded_logits_false(z):
    """False with 0.711 for 0.71123, in four corners."""
    return max(ea.softmax(z)) <= F("0.711")


# Perturbation of the output


def column(v):
    return [[t] for t in v]


@claim(q=R, k=R3, v=R3)
def convex_hull(q, k, v):
    """The output lies between the least and the greatest value."""
    return min(v) <= ea.attend([[q]], column(k), column(v))[0][0] <= max(v)


@claim(q=R, k=R3, v=R3)
def convex_hull_false(q, k, v):
    """False with an added sink of key 0 and value 0."""
    return min(v) <= ea.attend([[q]], column((*k, 0)), column((*v, 0)))[0][0] <= max(v)


@claim(z=R3, v=R3, w=R3)
def value_perturbation(z, v, w):
    """Changing the values moves the output by at most ‖v − w‖∞."""
    return abs(mix(z, v) - mix(z, w)) <= dist(v, w, "inf")


@claim(z=R3, v=R3, w=R3)
def value_perturbation_false(z, v, w):
    """False with 0.9‖v − w‖₂."""
    return abs(mix(z, v) - mix(z, w)) <= F("0.9") * dist(v, w)


# Rank collapse


@claim(x=R3, y=R3, v=R3)
def dobrushin(x, y, v):
    """Two rows' outputs differ by at most TV·osc(v)."""
    return abs(mix(x, v) - mix(y, v)) <= ea.total_variation(ea.softmax(x), ea.softmax(y)) * osc(v)


@claim(x=R3, y=R3, v=R3)
def dobrushin_false(x, y, v):
    """False with 0.99."""
    return abs(mix(x, v) - mix(y, v)) <= F("0.99") * ea.total_variation(ea.softmax(x), ea.softmax(y)) * osc(v)


SCORES = spaces.matrices(2, 2, spaces.interval(-1, 1))


# Online softmax, masks and sinks


@claim(z=R4, v=R4)
def merge_blocks(z, v):
    """Two blocks merge with weights σ(lse₁, lse₂)."""
    return mix([lse(z[:2]), lse(z[2:])], [mix(z[:2], v[:2]), mix(z[2:], v[2:])]) == mix(z, v)


@claim(z=R4, v=R4)
def merge_blocks_false(z, v):
    """False with the blocks' maxima for their lse."""
    return mix([max(z[:2]), max(z[2:])], [mix(z[:2], v[:2]), mix(z[2:], v[2:])]) == mix(z, v)


def online(z, v, rescale_total=True):
    m, total, out = z[0], 1, v[0]
    for score, value in zip(z[1:], v[1:]):
        new = max(m, score)
        total = total * (ea.exp(m - new) if rescale_total else 1) + ea.exp(score - new)
        m, out = new, out * ea.exp(m - new) + ea.exp(score - new) * value
    return out / total


@claim(z=R4, v=R4)
def online_softmax(z, v):
    """The running-maximum recurrence is exact."""
    return online(z, v) == mix(z, v)


@claim(z=R4, v=R4)
def online_softmax_false(z, v):
    """False if the total is not rescaled."""
    return online(z, v, rescale_total=False) == mix(z, v)


@claim(z=spaces.vectors(3, spaces.interval(-100, 100)))
def finite_mask(z):
    """For |z| ≤ 100, adding −10⁴ leaves a weight below 10⁻⁹."""
    return ea.softmax([z[0], z[1], z[2] - 10**4])[2] <= F(1, 10**9)


@claim(z=R3)
def finite_mask_false(z):
    """False without the bound, for logits about 10⁴ apart."""
    return ea.softmax([z[0], z[1], z[2] - 10**4])[2] <= F(1, 10**9)


@claim(z=R3, eps=UNIT)
def sink_damps_jacobian(z, eps):
    """A sink of weight ≥ 1 − ε gives ‖J‖∞ ≤ 2ε."""
    assume(ea.softmax(z)[0] >= 1 - eps)
    return ea.norm(ea.jacobian(ea.softmax, z), "inf") <= 2 * eps


@claim(z=R3, eps=UNIT)
def sink_damps_jacobian_false(z, eps):
    """False with 2ε(1 − ε), which needs ε ≤ ½."""
    assume(ea.softmax(z)[0] >= 1 - eps)
    return ea.norm(ea.jacobian(ea.softmax, z), "inf") <= 2 * eps * (1 - eps)


# Positions


def rotate(x, c, s, times):
    for _ in range(times):
        x = (c * x[0] - s * x[1], s * x[0] + c * x[1])
    return x


@claim(q=R2, k=R2, c=R, s=R)
def rope_relative(q, k, c, s):
    """⟨Rq, R³k⟩ = ⟨q, R²k⟩, with (c, s) for (cos θ, sin θ)."""
    assume(c * c + s * s == 1)
    return ea.dot(rotate(q, c, s, 1), rotate(k, c, s, 3)) == ea.dot(q, rotate(k, c, s, 2))


@claim(q=R2, k=R2, c=R, s=R)
def rope_relative_false(q, k, c, s):
    """False with the offset reversed, unless θ is a multiple of π/2."""
    assume(c * c + s * s == 1)
    return ea.dot(rotate(q, c, s, 1), rotate(k, c, s, 3)) == ea.dot(rotate(q, c, s, 2), k)


@claim(z=R4, m=POS)
def alibi_key_bias(z, m):
    """Causal ALiBi −m|i − j| equals the key bias mj."""
    return ea.softmax([z[j] - m * abs(3 - j) for j in range(4)]) == ea.softmax(
        [z[j] + m * j for j in range(4)]
    )


@claim(z=R4, m=POS)
def alibi_key_bias_false(z, m):
    """False for a query that sees a later key."""
    return ea.softmax([z[j] - m * abs(2 - j) for j in range(4)]) == ea.softmax(
        [z[j] + m * j for j in range(4)]
    )


# Normalisation


@claim(x=R3, a=POS, b=R)
def layer_norm_invariance(x, a, b):
    """LN(ax + b) = LN(x) for a > 0."""
    assume(not x[0] == x[1] == x[2])
    return layer_norm([a * t + b for t in x]) == layer_norm(x)


@claim(x=R3, a=POS, b=R)
def layer_norm_invariance_false(x, a, b):
    """False with ε = 10⁻⁵ under the root."""
    assume(not x[0] == x[1] == x[2])
    return layer_norm([a * t + b for t in x], EPS) == layer_norm(x, EPS)


@claim(x=R3)
def layer_norm_coordinate(x):
    """|LN_ε(x)₀| ≤ √(n − 1)."""
    return abs(layer_norm(x, EPS)[0]) <= ea.sqrt(2)


@claim(x=R3)
def layer_norm_coordinate_false(x):
    """False with 1.41."""
    return abs(layer_norm(x, EPS)[0]) <= F("1.41")


# Architectures

M32 = spaces.matrices(3, 2, R)


def elu1(x):
    return [t + 1 if t > 0 else ea.exp(t) for t in x]


def kernel_attention(q, K, v):
    w = [ea.dot(elu1(q), elu1(k)) for k in K]
    return ea.dot(w, v) / sum(w)


def recurrent(q, K, v, decay=1):
    S = Z = (0, 0)
    for k, value in zip(K, v):
        S, Z = ea.add(ea.scale(decay, S), ea.scale(value, elu1(k))), ea.add(ea.scale(decay, Z), elu1(k))
    return ea.dot(elu1(q), S) / ea.dot(elu1(q), Z)


@claim(q=R2, K=M32, v=R3)
def linear_attention_is_rnn(q, K, v):
    """Attention with features elu + 1 is an RNN."""
    return recurrent(q, K, v) == kernel_attention(q, K, v)


@claim(q=R2, K=M32, v=R3)
def linear_attention_is_rnn_false(q, K, v):
    """False with a decay of 0.99."""
    return recurrent(q, K, v, F("0.99")) == kernel_attention(q, K, v)


def gradient_step(X, y, w, eta):
    g = ea.gradient(lambda u: sum((ea.dot(u, x) - t) ** 2 for x, t in zip(X, y)) / (2 * len(X)), w)
    return ea.subtract(w, ea.scale(eta, g))


@claim(X=M32, y=R3, w=R2, q=R2, eta=POS)
def in_context_descent(X, y, w, q, eta):
    """Linear attention on the residuals is one gradient step."""
    head = sum((t - ea.dot(w, x)) * ea.dot(x, q) for x, t in zip(X, y))
    return ea.dot(gradient_step(X, y, w, eta), q) == ea.dot(w, q) + eta / 3 * head


@claim(X=M32, y=R3, w=R2, q=R2, eta=POS)
def in_context_descent_false(X, y, w, q, eta):
    """False on the raw labels, which needs w = 0."""
    head = sum(t * ea.dot(x, q) for x, t in zip(X, y))
    return ea.dot(gradient_step(X, y, w, eta), q) == ea.dot(w, q) + eta / 3 * head


# Activations


@claim(x=R)
def log_cosh(x):
    """log cosh x ≤ x²/2."""
    return ea.log((ea.exp(x) + ea.exp(-x)) / 2) <= x * x / 2


@claim(x=R)
def log_cosh_false(x):
    """False with 0.499, for 0 < |x| < 0.11."""
    return ea.log((ea.exp(x) + ea.exp(-x)) / 2) <= F("0.499") * x * x


@claim(x=R)
def quick_gelu_near_relu(x):
    """|x·sigmoid(1.702x) − relu x| ≤ 0.164."""
    return abs(x * sigmoid(F("1.702") * x) - ea.relu(x)) <= F("0.164")


@claim(x=R)
def quick_gelu_near_relu_false(x):
    """False with 0.1636, within 0.01 of |x| = 0.751."""
    return abs(x * sigmoid(F("1.702") * x) - ea.relu(x)) <= F("0.1636")


# Leverage scores


def leverages(A, ridge=0):
    """The diagonal of A(AᵀA + λI)⁻¹Aᵀ for two columns; the library has no inverse."""
    (a, b), (_, d) = ea.matmul(ea.transpose(A), A)
    a, d = a + ridge, d + ridge
    assume(a * d - b * b != 0)
    return [quad(((d, -b), (-b, a)), row) / (a * d - b * b) for row in A]


@claim(A=M32)
def leverage_sum(A):
    """The leverage scores sum to the rank."""
    return sum(leverages(A)) == 2


@claim(A=M32)
def leverage_sum_false(A):
    """False for ridge scores."""
    return sum(leverages(A, EPS)) == 2


# Gradients


@claim(z=R3)
def cross_entropy_gradient(z):
    """‖∇ −log σ(z)₀‖₂ ≤ √2."""
    return ea.norm(ea.gradient(lambda u: -ea.log(ea.softmax(u)[0]), z)) <= ea.sqrt(2)


@claim(z=R3)
def cross_entropy_gradient_false(z):
    """False with 1.414, when a wrong class leads by 9."""
    return ea.norm(ea.gradient(lambda u: -ea.log(ea.softmax(u)[0]), z)) <= F("1.414")
