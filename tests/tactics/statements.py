"""Statements at a fixed size, each with a constant c. It is true for c = 1, and false for c = 1/2."""

R, POSITIVE, UNIT, ODDS = "reals", "positive", "interval(-1, 1)", "interval(1/10, 9/10)"
R2, R3, R4 = (f"vectors({n})" for n in (2, 3, 4))
X, XY = {"x": R}, {"x": R, "y": R}


def over(n, member):
    """A list as the tracer writes it, with `#` for the place."""
    return "[" + ", ".join(member.replace("#", str(k)) for k in range(n)) + "]"


def total(n, member):
    return f"sum({over(n, member)})"


def norm(n, member, p=2):
    if p == 2:
        return f"sqrt({total(n, f'({member})**2')})"
    return f"{'sum' if p == 1 else 'max'}({over(n, f'abs({member})')})"


def triangle(n, p):
    fact = f"{norm(n, 'x[#] + y[#]', p)} <= c*({norm(n, 'x[#]', p)} + {norm(n, 'y[#]', p)})"
    return dict.fromkeys("xy", f"vectors({n})"), fact


def mean(n, member, logits="z"):
    return total(n, f"softmax({logits})[#]*({member})")


def entropy(n, logits):
    return f"-{total(n, f'xlogx(softmax({logits})[#])')}"


CENTRED = "(x[#] - sum(x)/3)"
CHORD = "abs(sigmoid(x) - sigmoid(y)) <= c*abs(x - y)/4"
BELOW_DIAGONAL = "(sigmoid(x)*(1 - sigmoid(x)))"

# Each has the domains, the fact, and any hypotheses.
STATEMENTS = {
    "tangent of exp": (X, "c*exp(x) >= 1 + x"),
    "tangent of log": ({"x": POSITIVE}, "log(x) <= c*(x - 1)"),
    "strict tangent": (X, "c*exp(x) > 1 + x", "x != 0"),
    "log cosh": (X, "log((exp(x) + exp(-x))/2) <= c*x*x/2"),
    "softplus": (X, "0 < logsumexp([x, 0]) - relu(x) <= c*log(2)"),
    "silu": (X, "x*sigmoid(x) > -c*28/100"),
    "quick gelu": (X, "abs(x*sigmoid(1.702*x) - relu(x)) <= c*0.164"),
    "peak inside": ({"x": "interval(0, 3)"}, "x*exp(-x) <= c*exp(-1)"),
    "peak at 1/3": ({"x": UNIT}, "3*sigmoid(3*x - 1)*(1 - sigmoid(3*x - 1)) <= c*3/4"),
    "irrational peak": ({"x": "interval(-5, 5)"}, f"{BELOW_DIAGONAL}*(1 - 2*sigmoid(x)) <= c/(6*sqrt(3))"),
    "nested": ({"x": UNIT}, "x*sigmoid(sigmoid(x)) < c*7/10"),
    "wide range": ({"x": "interval(1, 63847)"}, "x < 2*c*log(10*x)**4"),
    "chord": (XY, CHORD),
    "chord in a box": ({"x": UNIT, "y": UNIT}, CHORD),
    "Gibbs": ({"p": ODDS, "q": ODDS}, "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 1 - c"),
    "Pinsker": (
        dict.fromkeys("pq", "interval(0, 1)"),
        "c*(xlogx(p) - p*log(q) + xlogx(1 - p) - (1 - p)*log(1 - q)) >= 2*(p - q)**2",
        "0 < p and p < 1 and 0 < q and q < 1",
    ),
    "closed binary entropy": ({"p": "interval(0, 1)"}, "-xlogx(p) - xlogx(1 - p) <= c*log(2)"),
    "AM-GM": ({"x": POSITIVE, "y": POSITIVE}, "c*(x + y) >= 2*sqrt(x*y)"),
    "AM-GM of three": (dict.fromkeys("xyz", POSITIVE), "c*(x**3 + y**3 + z**3) >= 3*x*y*z"),
    "quadratic form": (dict.fromkeys("xyz", R), "c*(x*x + 5*y*y + 2*z*z) + 4*x*y + 2*x*z + 2*y*z >= 0"),
    "quartic": (X, "c*(x**4 + 1) - 1.75*x > 0"),
    "Cauchy-Schwarz": ({"x": R3, "y": R3}, f"dot(x, y) <= c*{norm(3, 'x[#]')}*{norm(3, 'y[#]')}"),
    "triangle 1": triangle(4, 1),
    "triangle 2": triangle(3, 2),
    "triangle inf": triangle(3, "inf"),
    "norms": (
        {"x": R3},
        f"{norm(3, 'x[#]', 'inf')} <= {norm(3, 'x[#]')}"
        f" <= {norm(3, 'x[#]', 1)} <= c*sqrt(3)*{norm(3, 'x[#]')}",
    ),
    "variance": ({"z": R3, "v": R3}, f"c*{mean(3, 'v[#]**2')} >= {mean(3, 'v[#]')}**2"),
    "variance and norm": (
        {"z": R3, "v": R3},
        f"{mean(3, 'v[#]**2')} - {mean(3, 'v[#]')}**2 <= c*dot(v, v)/2",
    ),
    "collision": ({"z": R4}, f"c*{mean(4, 'softmax(z)[#]')} >= 1/4"),
    "hull": ({"z": R3, "v": R3}, f"min(v) <= c*{mean(3, 'v[#]')} <= max(v)"),
    "above the mean": ({"z": R3}, f"c*{mean(3, 'z[#]')} >= sum(z)/3"),
    "values move the output": (
        dict.fromkeys("zvw", R3),
        f"abs({mean(3, 'v[#]')} - {mean(3, 'w[#]')}) <= c*{norm(3, 'v[#] - w[#]', 'inf')}",
    ),
    "order": ({"z": R3}, "c*softmax(z)[0] > softmax(z)[1]", "z[0] > z[1]"),
    "transitive": ({"z": f"vectors(3, {UNIT})"}, "z[0] >= z[2] + 1 - c", "z[0] >= z[1] and z[1] >= z[2]"),
    "disc": ({"x": UNIT, "y": UNIT}, "x + y < c*3/2", "x*x + y*y <= 1"),
    "disc, sharply": (XY, "3*x + 4*y <= 5*c", "x*x + y*y <= 1"),
    "least weight": ({"z": f"vectors(3, {UNIT})"}, "c*softmax(z)[0] >= 1/(1 + 2*exp(2))"),
    "greatest weight": ({"z": f"vectors(4, {UNIT})"}, "max(softmax(z)) <= c/(1 + 3*exp(-2))"),
    "dispersion": ({"z": R4}, "exp(min(z) - max(z))/4 <= softmax(z)[0] <= c*exp(max(z) - min(z))/4"),
    "lse": ({"z": R3}, "max(z) <= logsumexp(z) <= max(z) + c*log(3)"),
    "lse is Lipschitz": (
        {"x": R3, "y": R3},
        f"abs(logsumexp(x) - logsumexp(y)) <= c*{norm(3, 'x[#] - y[#]', 'inf')}",
    ),
    "binary entropy": ({"x": UNIT}, f"{entropy(2, '[x, 0]')} <= c*log(2)"),
    "entropy is positive": ({"z": R3}, f"{entropy(3, 'z')} > 1 - c"),
    "entropy falls": (
        {"z": R2, "a": POSITIVE, "b": POSITIVE},
        f"{entropy(2, over(2, 'b*z[#]'))} <= c*{entropy(2, over(2, 'a*z[#]'))}",
        "a <= b",
    ),
    "a sink": (
        {"z": R3, "r": "interval(0, 1)"},
        f"max({over(3, 'abs(softmax(z)[#]*(1 - softmax(z)[#]))')}) <= c*r",
        "softmax(z)[0] >= 1 - r",
    ),
    "unit variance": (
        {"x": R3},
        total(3, f"({CENTRED}/{norm(3, CENTRED)})**2") + " == c",
        "not (x[0] == x[1] and x[1] == x[2])",
    ),
    "Samuelson": (
        {"x": R3},
        f"abs((x[0] - sum(x)/3)/sqrt({total(3, CENTRED + '**2')}/3 + 1/1000)) <= c*sqrt(2)",
    ),
    "on the simplex": ({"p": "simplex(3)"}, "c*dot(p, p) >= 1/3"),
    "rotation": (
        dict.fromkeys("abxy", R),
        "(a*x - b*y)**2 + (b*x + a*y)**2 == c*(x*x + y*y)",
        "a*a + b*b == 1",
    ),
    "equal logits": (XY, "softmax([x, y])[0] == c/2", "x == y"),
    "through log": (X, "c*exp(x) > 5", "x > log(5)"),
    "through exp": (X, "c*x > log(5)", "exp(x) > 5"),
    "a large bound": ({"x": POSITIVE}, "x < 163000*c", "log(x) < 12"),
    "a bound on a size": (XY, "x + y <= 3*c", "abs(x) <= 1", "max(y, x) <= 2"),
    "sine": (X, "abs(sin(x)) <= c*abs(x)"),
    "cosine": (X, "cos(x) >= 1 - c*x*x/2"),
    "sine is Lipschitz": (XY, "abs(sin(x) - sin(y)) <= c*abs(x - y)"),
    "sine times cosine": (X, "sin(x)*cos(x) <= c/2"),
    "range of tanh": (X, "-1 < tanh(x) < c"),
    "tanh contracts": (X, "abs(tanh(x)) <= c*abs(x)"),
    "tanh rises": (XY, "tanh(x) < c*tanh(y)", "x < y"),
    "erf rises": (XY, "erf(x) < c*erf(y)", "x < y"),
    "sign of erf": (X, "x*erf(x) >= 1 - c"),
    "gelu below relu": (X, "gelu(x) <= c*relu(x)"),
    "least of gelu": ({"x": "interval(-20, inf)"}, "gelu(x) >= -0.17*c"),
    "powers rise": ({"x": POSITIVE, "y": POSITIVE, "a": POSITIVE}, "x**a <= c*y**a", "x <= y"),
    "exponents rise": ({"x": "interval(1, inf)", "a": R, "b": R}, "x**a <= c*x**b", "a <= b"),
    "Bernoulli": ({"x": POSITIVE, "a": "interval(1, inf)"}, "c*(1 + x)**a >= 1 + a*x"),
    "roots add": (dict.fromkeys("xy", "interval(0, inf)"), "sqrt(x + y) <= c*(sqrt(x) + sqrt(y))"),
    "a branch": (X, "(x + 1 if x > 0 else exp(x)) >= (1 + x)/c"),
    "a guard": (X, "x <= 0 or c*x > log(x) + 0.99"),
    "cosine falls": (dict.fromkeys("xy", "interval(0, pi)"), "cos(y) <= c*cos(x)", "x <= y"),
    "amplitude": (X, "sin(x) + cos(x) <= c*sqrt(2)"),
    "bounds on norms": (
        {"x": R3, "y": R3},
        "dot(x, y) <= 6*c",
        "sqrt(dot(x, x)) <= 2",
        "sqrt(dot(y, y)) <= 3",
    ),
    "one to one": (XY, "x == c*y", "sigmoid(x) == sigmoid(y)"),
    "a zero product": (XY, "x == 0 or y == 1 - c", "x*y == 0"),
    "leverage scores": (
        {"s": f"vectors(3, {POSITIVE})"},
        "sum(leverage([[2, 1], [0, 1], [1, -1]], s)) == c",
    ),
    "every other entry": (
        {"n": "lengths", "v": "vectors(n)", "k": "indices(n)"},
        "all(i == k or exp(v[i]) <= c*exp(v[k] - 1) for i in range(n))",
        "all(i == k or v[k] - v[i] >= 1 for i in range(n))",
    ),
    "a divisor with branches": (
        XY,
        "1/((x + 1 if x > 0 else exp(x))*(y + 1 if y > 0 else exp(y)) + 1) < c",
    ),
    "every entry": ({"n": "lengths", "v": "vectors(n)"}, "all(c*exp(v[i]) >= 1 + v[i] for i in range(n))"),
}
