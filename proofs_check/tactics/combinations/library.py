"""Standard lemmas, as steps of a proof. A certificate that cites one carries its proof."""

from __future__ import annotations

import itertools
import re
from functools import cache
from typing import Any

from proofs_check.tactics.combinations.pages import Page


def total(body: str, index: str = "i") -> str:
    return f"sum({body} for {index} in range(n))"


def vector(member: str) -> str:
    return f"[{member} for i in range(n)]"


def within(member: str, low: str, high: str) -> str:
    return f"all({low} <= {member} <= {high} for i in range(n))"


def covariance(p: str, u: str, v: str) -> str:
    return f"({total(f'{p}[i]*{u}[i]*{v}[i]')} - dot({p}, {u})*dot({p}, {v}))"


def reals(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "reals")


def lemma(label: str, domains: dict[str, str], fact: str, *proof: Any, **rest: Any) -> dict[str, Any]:
    """The label names the lemma to a reader. A step that is only text shows the fact by that expression."""
    left, right = re.split(" <=? ", fact)
    gap = right if left == "0" else f"{right} - ({left})"
    steps = [{"show": gap, "by": step} if isinstance(step, str) else step for step in proof]
    return {"label": label, "for": domains, **rest, "facts": [fact], "proof": steps}


N = {"n": "lengths"}
VECTOR, WEIGHTS, POSITIVE_WEIGHTS = "vectors(n)", "simplex(n)", "simplex(n, positive)"
NONNEGATIVE = "interval(0, inf)"
SCORES = {**N, "x": VECTOR, "y": VECTOR}
CHANGE = {"p": "softmax(x)", "q": "softmax(y)", "d": vector("x[i] - y[i]")}
ON_THE_WAY = {"let": {"w": "lambda t: softmax([y[i] + t*d[i] for i in range(n)])"}}
TILTED = {"let": {"w": f"lambda t: [p[i]*exp(t*v[i])/{total('p[j]*exp(t*v[j])', 'j')} for i in range(n)]"}}
TWO_PLACES = {**N, "v": VECTOR, "k": "indices(n)", "l": "indices(n)"}
MARKS = "((1 if i == k else 0) - (1 if i == l else 0))"
REST = total("(0 if i == k else 1)*p[i]")
SQUARE_TO_VERTEX = total("(p[i] - (1 if i == k else 0))**2")
DISTANCE = total("abs(p[i] - q[i])")
DIVERGENCE = total("xlogx(p[i]) - p[i]*log(q[i])")
AFFINITY = total("sqrt(p[i]*q[i])")

LIBRARY: dict[str, dict[str, Any]] = {
    "by_squares": lemma(
        "comparison of squares",
        {"a": NONNEGATIVE, "b": "reals"},
        "b <= a",
        {
            "cases": "b <= a",
            "else": [{"show": "b", "by": "known(b - a) + a"}, {"show": "known(b - a)*(a + b)"}],
        },
        assume=["b**2 <= a**2"],
    ),
    "by_squares_strictly": lemma(
        "comparison of squares",
        {"a": NONNEGATIVE, "b": "reals"},
        "b < a",
        {
            "cases": "b < a",
            "else": [{"show": "b", "by": "known(b - a) + a"}, {"show": "known(b - a)*(a + b)"}],
        },
        assume=["b**2 < a**2"],
    ),
    "between": lemma(
        "positivity of a mixture",
        {"t": "interval(0, 1)", "a": "positive", "b": "positive"},
        "0 < (1 - t)*a + t*b",
        {"cases": "t > 0", "then": [{"show": "(1 - t)*a + t*b"}], "else": [{"show": "(1 - t)*a + t*b"}]},
    ),
    "xlogx_tangent": lemma(
        "the tangent to x·log x",
        {"a": NONNEGATIVE, "b": "positive"},
        "a*log(b) + a - b <= xlogx(a)",
        {
            "cases": "a > 0",
            "then": [{"show": "a*tangent(log(b/a))"}],
            "else": [{"show": "b - zero(a)*(log(b) + 1)"}],
        },
    ),
    "xlogx_parabola": lemma(
        "log x ≤ x − 1",
        {"a": NONNEGATIVE, "b": "positive"},
        "xlogx(a) <= a*log(b) + a**2/b - a",
        {
            "cases": "a > 0",
            "then": [{"show": "a*tangent(log(a/b))"}],
            "else": [{"show": "zero(a)*(log(b) + a/b - 1)"}],
        },
    ),
    "cauchy_schwarz": lemma(
        "the Cauchy–Schwarz inequality",
        {**N, "w": f"vectors(n, {NONNEGATIVE})", "u": VECTOR, "v": VECTOR},
        f"{total('w[i]*u[i]*v[i]')}**2 <= {total('w[i]*u[i]**2')}*{total('w[i]*v[i]**2')}",
        total(total("w[i]*w[j]*(u[i]*v[j] - u[j]*v[i])**2", "j")) + "/2",
    ),
    "inner_product": lemma(
        "the Cauchy–Schwarz inequality",
        {**N, "u": VECTOR, "v": VECTOR},
        "dot(u, v) <= sqrt(dot(u, u))*sqrt(dot(v, v))",
        {
            "show": "(sqrt(dot(u, u))*sqrt(dot(v, v)))**2 - dot(u, v)**2",
            "by": f"cauchy_schwarz(n, {vector('1')}, u, v)",
        },
        "by_squares(sqrt(dot(u, u))*sqrt(dot(v, v)), dot(u, v))",
    ),
    "entry_below_norm": lemma(
        "the bound ℓ∞ ≤ ℓ₂",
        {**N, "v": VECTOR, "k": "indices(n)"},
        "v[k] <= sqrt(dot(v, v))",
        {"show": total("(0 if i == k else 1)*v[i]**2")},
        "by_squares(sqrt(dot(v, v)), v[k])",
    ),
    "positive_mean": lemma(
        "positivity of a mean",
        {**N, "p": WEIGHTS, "u": "vectors(n, positive)"},
        "0 < dot(p, u)",
        f"min(u) + {total('p[i]*shortfall([-x for x in u])[i]')}",
    ),
    "term_below_sum": lemma(
        "the bound of a term by its sum",
        {**N, "u": f"vectors(n, {NONNEGATIVE})", "k": "indices(n)"},
        f"u[k] <= {total('u[i]')}",
        total("(0 if i == k else 1)*u[i]"),
    ),
    "norm_below_sum": lemma(
        "the bound ℓ₂ ≤ ℓ₁",
        {**N, "v": VECTOR},
        f"sqrt(dot(v, v)) <= {total('abs(v[i])')}",
        {"show": total(total("(0 if i == j else 1)*abs(v[i])*abs(v[j])", "j"))},
        f"by_squares({total('abs(v[i])')}, sqrt(dot(v, v)))",
    ),
    "range_below_sum": lemma(
        "the ℓ₁ bound on a range",
        TWO_PLACES,
        f"v[k] - v[l] <= {total('abs(v[i])')}",
        total(f"abs(v[i])*(1 - {MARKS}*sign(v[i]))"),
    ),
    "range_below_norm": lemma(
        "the ℓ₂ bound on a range",
        TWO_PLACES,
        "(v[k] - v[l])**2 <= 2*dot(v, v)",
        f"2*{total(f'(v[i] - {MARKS}*(v[k] - v[l])/2)**2')} + (1 if k == l else 0)*(v[k] - v[l])**2",
    ),
    "range_below_norm_root": lemma(
        "the ℓ₂ bound on a range",
        TWO_PLACES,
        "v[k] - v[l] <= sqrt(2*dot(v, v))",
        {"show": "sqrt(2*dot(v, v))**2 - (v[k] - v[l])**2", "by": "range_below_norm(n, v, k, l)"},
        "by_squares(sqrt(2*dot(v, v)), v[k] - v[l])",
    ),
    "distance_to_vertex": lemma(
        "the ℓ₁ distance to a vertex",
        {**N, "p": WEIGHTS, "k": "indices(n)"},
        f"{total('abs(p[i] - (1 if i == k else 0))')} <= 2*(1 - p[k])",
        {"show": "1 - p[k]", "by": total("(0 if i == k else 1)*p[i]")},
        {"let": {"s": vector("sign(p[i] - (1 if i == k else 0))")}},
        total("(0 if i == k else 1)*(1 - s[i])*p[i] + (1 if i == k else 0)*(1 + s[i])*known(1 - p[k])"),
    ),
    "entry_to_vertex": lemma(
        "the ℓ∞ distance to a vertex",
        {**N, "p": WEIGHTS, "k": "indices(n)", "l": "indices(n)", "s": "interval(-1, 1)"},
        "s*(p[l] - (1 if l == k else 0)) <= 1 - p[k]",
        f"(0 if l == k else 1)*({total('(0 if i == k else 1)*(0 if i == l else 1)*p[i]')} + (1 - s)*p[l])"
        f" + (1 if l == k else 0)*(1 + s)*{REST}",
    ),
    "square_to_vertex": lemma(
        "the ℓ₂ distance to a vertex",
        {**N, "p": WEIGHTS, "k": "indices(n)"},
        f"{SQUARE_TO_VERTEX} <= 2*(1 - p[k])**2",
        {"let": {"u": vector("(0 if i == k else 1)*p[i]")}},
        total(total("(0 if i == j else 1)*u[i]*u[j]", "j")),
    ),
    "square_to_vertex_root": lemma(
        "the ℓ₂ distance to a vertex",
        {**N, "p": WEIGHTS, "k": "indices(n)"},
        f"sqrt({SQUARE_TO_VERTEX}) <= sqrt(2)*(1 - p[k])",
        {"show": "1 - p[k]", "by": REST},
        {"show": f"2*(1 - p[k])**2 - sqrt({SQUARE_TO_VERTEX})**2", "by": "square_to_vertex(n, p, k)"},
        f"by_squares(sqrt(2)*known(1 - p[k]), sqrt({SQUARE_TO_VERTEX}))",
    ),
    "variance_near_vertex": lemma(
        "the variance near a vertex",
        {**N, "p": WEIGHTS, "v": VECTOR, **reals("a", "b"), "k": "indices(n)"},
        f"{covariance('p', 'v', 'v')} <= (1 - p[k])*(b - a)**2",
        "(dot(p, v) - v[k])**2 + "
        + total(
            "(0 if i == k else 1)*p[i]*(known(b - v[i]) + known(v[k] - a))"
            "*(known(b - v[k]) + known(v[i] - a))"
        ),
        assume=[within("v[i]", "a", "b")],
    ),
    "normalised_distance": lemma(
        "the stability of normalising",
        {**N, "u": "vectors(n, positive)", "v": "vectors(n, positive)"},
        f"{total('abs(u[i]/sum(u) - v[i]/sum(v))')} <= 2*{total('abs(u[i] - v[i])')}/sum(u)",
        {"let": {"s": vector("-sign(v[i]/sum(v) - u[i]/sum(u))"), "r": vector("-sign(v[i] - u[i])")}},
        f"{total('abs(u[i] - v[i])*(1 - s[i]*r[i])')}/sum(u)"
        f" + {total(total('v[j]*abs(u[i] - v[i])*(1 + s[j]*r[i])', 'j'))}/sum(u)/sum(v)",
    ),
    "variance": lemma(
        "positivity of the variance",
        {**N, "p": WEIGHTS, "v": VECTOR},
        f"0 <= {covariance('p', 'v', 'v')}",
        total("p[i]*(v[i] - dot(p, v))**2"),
    ),
    "popoviciu": lemma(
        "Popoviciu's inequality",
        {**N, "p": WEIGHTS, "v": VECTOR, **reals("a", "b")},
        f"{covariance('p', 'v', 'v')} <= (b - a)**2/4",
        f"(a + b - 2*dot(p, v))**2/4 + {total('p[i]*known(b - v[i])*known(v[i] - a)')}",
        assume=[within("v[i]", "a", "b")],
    ),
    "variance_below_norm": lemma(
        "the ℓ₂ bound on a variance",
        {**N, "p": WEIGHTS, "v": VECTOR},
        f"{covariance('p', 'v', 'v')} <= dot(v, v)/2",
        f"{total('v[i]**2*(1 - 2*p[i])**2')}/2"
        f" + {total(total('(0 if i == j else 1)*p[i]*p[j]*(v[i] + v[j])**2', 'j'))}/2",
    ),
    "jacobian_norm": lemma(
        "the norm of softmax's Jacobian",
        {**N, "p": WEIGHTS, "v": VECTOR},
        "dot(u, u) <= dot(v, v)/4",
        f"variance(n, p, {vector('v[i] - 2*u[i]')})/2 + 2*variance_below_norm(n, p, u)"
        " + variance_below_norm(n, p, v)/2",
        let={"u": vector("p[i]*(v[i] - dot(p, v))")},
    ),
    "gruss": lemma(
        "Grüss's inequality",
        {**N, "p": WEIGHTS, "u": VECTOR, "v": VECTOR, **reals("a", "b", "c", "d")},
        f"{covariance('p', 'u', 'v')} <= (b - a)*(d - c)/4",
        {"show": "b - a", "by": "known(b - u[0]) + known(u[0] - a)"},
        {"show": "d - c", "by": "known(d - v[0]) + known(v[0] - c)"},
        {
            "show": f"((b - a)*(d - c)/4)**2 - {covariance('p', 'u', 'v')}**2",
            "by": f"cauchy_schwarz(n, p, {vector('u[i] - dot(p, u)')}, {vector('v[i] - dot(p, v)')})"
            " + popoviciu(n, p, u, a, b)*variance(n, p, v) + (b - a)**2/4*popoviciu(n, p, v, c, d)",
        },
        f"by_squares(known(b - a)*known(d - c)/4, {covariance('p', 'u', 'v')})",
        assume=[within("u[i]", "a", "b"), within("v[i]", "c", "d")],
    ),
    "dobrushin": lemma(
        "Dobrushin's inequality",
        {**N, "p": WEIGHTS, "q": WEIGHTS, "v": VECTOR, **reals("a", "b")},
        f"dot(p, v) - dot(q, v) <= (b - a)*{DISTANCE}/2",
        total(
            "abs(p[i] - q[i])*((1 - sign(q[i] - p[i]))*known(b - v[i])"
            " + (1 + sign(q[i] - p[i]))*known(v[i] - a))/2"
        ),
        assume=[within("v[i]", "a", "b")],
    ),
    "distance_squared": lemma(
        "the bound of ℓ₂ by total variation",
        {**N, "p": WEIGHTS, "q": WEIGHTS},
        f"{total('(p[i] - q[i])**2')} <= {DISTANCE}**2/2",
        {"let": {"s": vector("sign(q[i] - p[i])"), "a": vector("abs(p[i] - q[i])")}},
        total(total("(0 if i == j else 1)*(1 + s[i]*s[j])*a[i]*a[j]/2", "j")),
    ),
    "hoeffding": lemma(
        "Hoeffding's lemma",
        {**N, "p": POSITIVE_WEIGHTS, "v": VECTOR, **reals("a", "b")},
        f"log({total('p[i]*exp(v[i])')}) <= dot(p, v) + (b - a)**2/8",
        TILTED,
        f"line(lambda t: t**2*(b - a)**2/8 - log({total('p[i]*exp(t*v[i])')}),"
        " lambda t: t*(b - a)**2/4 - dot(w(t), v), lambda t: popoviciu(n, w(t), v, a, b))",
        assume=[within("v[i]", "a", "b")],
    ),
    "smoothness": lemma(
        "smoothness of log-sum-exp",
        SCORES,
        "logsumexp(x) <= logsumexp(y) + dot(q, d) + dot(d, d)/4",
        ON_THE_WAY,
        f"line(lambda t: t**2*dot(d, d)/4 - logsumexp({vector('y[i] + t*d[i]')}),"
        " lambda t: t*dot(d, d)/2 - dot(w(t), d), lambda t: variance_below_norm(n, w(t), d))",
        let=CHANGE,
    ),
    "cocoercivity": lemma(
        "co-coercivity of softmax",
        SCORES,
        "2*dot(u, u) <= dot(u, d)",
        ON_THE_WAY,
        "line(lambda t: dot(w(t), d) - 4*dot(w(t), u) + 2*t*dot(u, u),"
        f" lambda t: variance(n, w(t), {vector('d[i] - 2*u[i]')}) + 4*variance_below_norm(n, w(t), u))",
        let=CHANGE | {"u": vector("p[i] - q[i]")},
    ),
    "softmax_lipschitz": lemma(
        "softmax's Lipschitz bound",
        SCORES,
        f"{total('(p[i] - q[i])**2')} <= dot(d, d)/4",
        f"cocoercivity(n, x, y) + {total('(d[i]/2 - p[i] + q[i])**2')}",
        let=CHANGE,
    ),
    "softmax_lipschitz_root": lemma(
        "softmax's Lipschitz bound",
        SCORES,
        f"sqrt({total('(p[i] - q[i])**2')}) <= sqrt(dot(d, d))/2",
        {
            "show": f"sqrt(dot(d, d))**2/4 - sqrt({total('(p[i] - q[i])**2')})**2",
            "by": "softmax_lipschitz(n, x, y)",
        },
        f"by_squares(sqrt(dot(d, d))/2, sqrt({total('(p[i] - q[i])**2')}))",
        let=CHANGE,
    ),
    "softmax_ratio": lemma(
        "softmax's ratio bound",
        {**SCORES, **reals("a", "b"), "k": "indices(n)"},
        "p[k] <= exp(b - a)*q[k]",
        total("p[k]*q[i]*(tangent(b - d[k] + d[i] - a) + known(b - d[k]) + known(d[i] - a))"),
        let=CHANGE,
        assume=[within("d[i]", "a", "b")],
    ),
    "softmax_mean": lemma(
        "the stability of a softmax mean",
        {**SCORES, "v": VECTOR, **reals("a", "b", "low", "high")},
        "dot(p, v) - dot(q, v) <= (b - a)*(high - low)/4",
        ON_THE_WAY,
        "line(lambda t: t*(b - a)*(high - low)/4 - dot(w(t), v),"
        " lambda t: gruss(n, w(t), d, v, a, b, low, high))",
        let=CHANGE,
        assume=[within("d[i]", "a", "b"), within("v[i]", "low", "high")],
    ),
    "softmax_distance": lemma(
        "softmax's ℓ₁ bound",
        {**SCORES, **reals("a", "b")},
        f"{DISTANCE} <= (b - a)/2",
        f"softmax_mean(n, x, y, {vector('sign(p[i] - q[i])')}, a, b, -1, 1)",
        let=CHANGE,
        assume=[within("d[i]", "a", "b")],
    ),
    "sink_mean": lemma(
        "the stability of a mean with a sink",
        {**SCORES, "v": VECTOR, "s": "positive", **reals("a", "b")},
        "dot(p, v) - dot(q, v) <= 2*a*b",
        {"show": "a", "by": "(known(a - d[0]) + known(a + d[0]))/2"},
        {"show": "b", "by": "(known(b - v[0]) + known(b + v[0]))/2"},
        {
            "let": {
                "r": f"lambda t: 1/(s + {total('exp(y[i] + t*d[i])')})",
                "w": f"lambda t: {vector('exp(y[i] + t*d[i])*r(t)')}",
                "room": f"lambda t, c, u, way: s*r(t)*c + {total('w(t)[i]*known(c + way*u[i])')}",
            }
        },
        "line(lambda t: 2*t*a*b - dot(w(t), v), lambda t: s*r(t)*a*b + "
        + total("w(t)[i]*(known(a - d[i])*known(b + v[i]) + known(a + d[i])*known(b - v[i]))/2")
        + " + (room(t, a, d, 1)*room(t, b, v, 1) + room(t, a, d, -1)*room(t, b, v, -1))/2)",
        let={
            "p": vector(f"exp(x[i])/(s + {total('exp(x[j])', 'j')})"),
            "q": vector(f"exp(y[i])/(s + {total('exp(y[j])', 'j')})"),
            "d": CHANGE["d"],
        },
        assume=[within("d[i]", "-a", "a"), within("v[i]", "-b", "b")],
    ),
    "pinsker_term": lemma(
        "Pinsker's termwise bound",
        {"a": "positive", "b": "positive"},
        "3*(a - b)**2/(a + 2*b)/2 <= a*log(a/b) - a + b",
        {"let": {"u": "lambda t: between(t, b, a)"}},
        "line(lambda t: u(t)*log(u(t)/b) - u(t) + b - 3*(u(t) - b)**2/(u(t) + 2*b)/2,"
        " lambda t: (a - b)*(log(u(t)/b) - 3/2 + 27*b**2/(u(t) + 2*b)**2/2),"
        " lambda t: (a - b)**2*(u(t) - b)**2*(u(t) + 8*b)/u(t)/(u(t) + 2*b)**3)",
    ),
    "pinsker_term_or_zero": lemma(
        "Pinsker's termwise bound",
        {"a": NONNEGATIVE, "b": "positive"},
        "3*(a - b)**2/(a + 2*b)/2 <= xlogx(a) - a*log(b) - a + b",
        {
            "cases": "a > 0",
            "then": [{"show": "pinsker_term(a, b)"}],
            "else": [
                {
                    "show": "b - a - a*log(b) - 3*(a - b)**2/(a + 2*b)/2",
                    "by": "b/4 + zero(a)*((15*b - 6*a)/(a + 2*b)/4 - log(b) - 1)",
                }
            ],
        },
    ),
    "pinsker": lemma(
        "Pinsker's inequality",
        {**N, "p": WEIGHTS, "q": POSITIVE_WEIGHTS},
        f"{DISTANCE}**2/2 <= {DIVERGENCE}",
        {"let": {"m": vector("whole(p[i] + 2*q[i])"), "d": DISTANCE}},
        total(
            "pinsker_term_or_zero(p[i], q[i]) + 3*(abs(p[i] - q[i]) - d*m[i]/3)**2/m[i]/2"
            " + d**2*zero(p[i] + 2*q[i] - m[i])/6"
        ),
    ),
    "pinsker_root": lemma(
        "Pinsker's inequality",
        {**N, "p": WEIGHTS, "q": POSITIVE_WEIGHTS},
        f"{DISTANCE} <= sqrt(2*{DIVERGENCE})",
        {"show": DIVERGENCE, "by": total("xlogx_tangent(p[i], q[i])")},
        {"show": f"sqrt(2*{DIVERGENCE})**2 - {DISTANCE}**2", "by": "2*pinsker(n, p, q)"},
        f"by_squares(sqrt(2*{DIVERGENCE}), {DISTANCE})",
    ),
    "le_cam": lemma(
        "Le Cam's inequality",
        {**N, "p": WEIGHTS, "q": WEIGHTS},
        f"{DISTANCE}**2/4 <= 1 - {AFFINITY}**2",
        f"cauchy_schwarz(n, {vector('1')}, {vector('sign(q[i] - p[i])*(sqrt(q[i]) - sqrt(p[i]))')},"
        f" {vector('sqrt(p[i]) + sqrt(q[i])')})/4",
    ),
    "bretagnolle_huber": lemma(
        "the Bretagnolle–Huber inequality",
        {**N, "p": POSITIVE_WEIGHTS, "q": POSITIVE_WEIGHTS},
        f"{DISTANCE}**2/4 <= 1 - exp(-d)",
        f"le_cam(n, p, q) + ({AFFINITY} + exp(-d/2))*exp(-d/2)"
        f"*{total('p[i]*tangent((log(q[i]/p[i]) + d)/2)')}",
        let={"d": DIVERGENCE},
    ),
    "softmax_contraction": lemma(
        "softmax's tanh bound",
        {**SCORES, **reals("a", "b")},
        f"(g + 1)*{DISTANCE}/2 <= g - 1",
        {"let": {"r": vector("(1 + sign(p[i] - q[i]))/2"), "u": f"{DISTANCE}/2"}},
        {"show": "b - a", "by": "known(b - d[0]) + known(d[0] - a)"},
        {"show": "g - 1", "by": "tangent((b - a)/2) + known(b - a)/2"},
        {"show": "1 - u", "by": total("p[i]*(1 - r[i]) + q[i]*r[i]")},
        {"let": {"m": "whole(2 + known(g - 1)*known(1 - u))"}},
        "((g + 1)*known(g - 1)*(dot(p, r) + dot(q, r) - 1)**2 + 4*"
        + total(
            total(
                "r[i]*(1 - r[j])*p[i]*q[j]"
                "*(tangent(b - d[i] + d[j] - a) + known(b - d[i]) + known(d[j] - a))",
                "j",
            )
        )
        + ")/m",
        let=CHANGE | {"g": "exp((b - a)/2)"},
        assume=[within("d[i]", "a", "b")],
    ),
    "exp_below_parabola": lemma(
        "a quadratic bound on exp",
        {"a": "interval(0, 1)"},
        "exp(a) <= 1 + a + a**2",
        {
            "show": "(1 + a + a**2)*exp(-a) - 1",
            "by": "line(lambda t: (1 + t*a + (t*a)**2)*exp(-t*a), lambda t: t*a**2*(1 - t*a)*exp(-t*a))",
        },
        "exp(a)*known((1 + a + a**2)*exp(-a) - 1)",
    ),
    "decay_below_parabola": lemma(
        "Taylor's bound on exp",
        {"a": NONNEGATIVE},
        "exp(-a) <= 1 - a + a**2/2",
        "line(lambda t: (t*a)**2/2 - t*a - exp(-t*a), lambda t: a*tangent(-t*a))",
    ),
    "exp_above_parabola": lemma(
        "Taylor's bound on exp",
        {"a": NONNEGATIVE},
        "1 + a + a**2/2 <= exp(a)",
        "line(lambda t: exp(t*a) - t*a - (t*a)**2/2, lambda t: a*tangent(t*a))",
    ),
}


WIDEST = 6  # rows of a known length have lemmas of their own, up to this length


def _for_rows(d: int) -> dict[str, dict[str, Any]]:
    lagrange = " + ".join(
        f"(u[{j}]*v[{k}] - u[{k}]*v[{j}])**2" for j, k in itertools.combinations(range(d), 2)
    )
    entries = [total(f"c[i]*V[i][{j}]") for j in range(d)]
    norm = f"sqrt({' + '.join(f'{entry}**2' for entry in entries)})"
    row_norm, mass = "sqrt(dot(V[{0}], V[{0}]))".format, total("abs(c[i])")
    signed_row = "[sign(c[{0}])*x for x in V[{0}]]".format
    return {
        f"inner_product_{d}": lemma(
            "the Cauchy–Schwarz inequality",
            dict.fromkeys("uv", f"vectors({d})"),
            "dot(u, v) <= sqrt(dot(u, u))*sqrt(dot(v, v))",
            {"show": "(sqrt(dot(u, u))*sqrt(dot(v, v)))**2 - dot(u, v)**2", "by": lagrange},
            "by_squares(sqrt(dot(u, u))*sqrt(dot(v, v)), dot(u, v))",
        ),
        f"combination_norm_{d}": lemma(
            "the triangle inequality",
            {**N, "c": VECTOR, "V": f"vectors(n, vectors({d}))", "r": "reals"},
            f"{norm} <= r*{mass}",
            {"show": "r", "by": f"known(r - {row_norm(0)}) + {row_norm(0)}"},
            {
                "show": f"(r*{mass})**2 - {norm}**2",
                "by": total(
                    total(
                        f"abs(c[i])*abs(c[j])*(inner_product_{d}({signed_row('i')}, {signed_row('j')})"
                        f" + r*known(r - {row_norm('i')}) + {row_norm('i')}*known(r - {row_norm('j')}))",
                        "j",
                    )
                ),
            },
            f"by_squares(r*{mass}, {norm})",
            assume=[f"all({row_norm('i')} <= r for i in range(n))"],
        ),
    }


for _width in range(2, WIDEST + 1):
    LIBRARY |= _for_rows(_width)


@cache
def cited_by(name: str) -> list[str]:
    called = re.findall(r"(\w+)\(", str(LIBRARY[name]["proof"]))
    return [other for other in LIBRARY if other in called]


def state(page: Page, name: str) -> None:
    """Add the lemma to the proof, after those that it cites, unless it is there already."""
    if name not in page.done and not page.is_stated(name):
        for other in cited_by(name):
            state(page, other)
        page.done[name] = name
        page.steps.append({"lemma": name, **LIBRARY[name]})
