"""One program gives the same values on floats in NumPy, on exact Arrays, and as a traced expression."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.special
from recording import recording, symbols

import exactattn as ea
from exactattn.arrays import exact_numpy
from exactattn.expressions.evaluation import evaluate
from exactattn.expressions.nodes import name, walk
from exactattn.expressions.running import RunningClaim
from exactattn.expressions.symbols import Symbol, lift
from exactattn.numbers.claim_numbers import own

# s, v, w, M and X stand for a number, vectors of lengths n and m, an n×n matrix and an n×2 matrix.
# Comparisons have an odd margin, so that floats never meet a tie.
TEMPLATES = {
    "s": [
        *["{s}+{s}", "{s}*{s}", "{v}.sum()", "{v}.max()", "{v}.min()", "{v}.mean()", "{v}.var()", "{v}@{v}"],
        *["{v}[k]", "{v}[0]", "{v}[-1]", "{M}[k,0]", "{X}[k,1]", "{M}.sum()", "{X}.max()", "{w}.mean()"],
        "np.trace({M})",
        "np.ptp({v})",
        "np.dot({w},{w})/m",
        "ea.logsumexp({v})",
        "ea.logsumexp({M})",
        "np.linalg.norm({v},1)+np.linalg.norm({M},np.inf)+np.linalg.norm({X},1)",
        "np.sqrt(({X}**2).sum()+1)",
        "{v}[np.arange(n)!=k].sum()",
        "np.delete({v},k).sum()",
        "np.exp(-{v}[x>1/7]**2).sum()",
        "({v}[x>y]*{v}[x>y]).sum()",
        "{v}[np.arange(n)>=k].max()-{v}[x>=x[k]].min()",
        "{v}[x>=x[0]].mean()",
        "np.log((x-x[0]+1/701)[x>=x[0]]).max()",
        "np.outer({w},{v}[(np.outer(x,u)>1/701).any(axis=1)]).sum()",
        "ea.softmax({v}[x>=x[0]])@{v}[x>=x[0]]",
        "np.where(({v}[np.arange(n)!=k]>1/701).all(),{s},{s})",
        "np.where(({v}[x>y]>1/701).any(),{s},{s})",
        "({M}>1/701).any(axis=0).sum()",
        "np.einsum('i,ij,j',{v},{M},{v})",
        "np.einsum('ii',{M})",
        "np.outer({v},{w}).max(axis=1).min()",
        "np.average({v},weights=np.exp(x))",
        "ea.entropy(ea.softmax({v}))",
    ],
    "v": [
        *["{v}+{v}", "{v}*{v}", "{s}*{v}", "{v}-{s}", "{M}@{v}", "{v}@{M}", "-{v}", "abs({v})", "{X}@[1,-2]"],
        *["{M}.sum(axis=0)", "{M}.max(axis=1)", "{M}.mean(-1)", "{M}[k]", "{M}[:,k]", "{X}[:,0]"],
        "{v}/(1+{v}**2)",
        "np.tanh({v})",
        "np.log1p(np.square({v}))",
        "np.maximum({v},{s})",
        "np.clip({v},-1,1)",
        "np.sign({v}-1/701)",
        "np.logaddexp({v},{v})",
        "np.where({v}>{s}+1/701,{v},{s})",
        "np.cumsum({v})",
        "np.diag({M})",
        "np.ones(n)/n",
        "np.arange(n)*{s}",
        "np.eye(n)[k]",
        "ea.softmax({v})",
        "ea.logsumexp({M},axis=0)",
        "ea.layer_norm({v},1)",
        "np.outer({v},{w})@{w}",
        "{M}[:,x>y].sum(axis=1)",
        "{X}[x>y].sum(axis=0)@{X}.T",
        "np.stack([{v},{v}]).var(axis=0)",
        "({v}.reshape(-1,1)*{X}).sum(1)",
        "ea.gradient(lambda t:(t**2).sum()*t[k]+ea.logsumexp(t*x),{v})",
    ],
    "w": ["{w}*{s}", "ea.softmax({w})", "{v}@np.outer({v},{w})", "np.tanh({v}[:,None]-{w}).max(axis=0)"],
    "M": [
        *["{M}+{M}", "{M}@{M}", "{M}.T", "{M}*{v}", "{v}[:,None]-{v}[None,:]", "{X}@{X}.T"],
        "np.outer({v},{v})",
        "np.subtract.outer({v},{v})",
        "np.diag({v})",
        "np.eye(n)-{M}",
        "np.tril({M})+np.triu({M},1)-np.eye(n,k=1)",
        "{M}-{M}.max(axis=1,keepdims=True)",
        "ea.softmax({M})",
        "ea.softmax({M},axis=0)",
        "ea.softmax(np.where(np.tri(n,dtype=bool),{M},-np.inf))",
        "np.exp(np.tanh({M})+np.triu(np.full((n,n),-np.inf),1))",
        "np.einsum('ia,ja->ij',{X},{X})",
        "np.cumsum({M},axis=0)",
        "ea.jacobian(lambda t:ea.softmax(t*t.sum())*x,{v})",
        "ea.jacobian(lambda t:(np.outer(t,u)**2).sum(axis=1)+A@t,{v})",
    ],
    "X": [
        *["{M}@{X}", "{X}*{v}[:,None]", "{X}-{X}.mean(axis=0)", "{X}[:,::-1]", "{X}[...,[1,1]]"],
        "np.stack([{v},{v}],axis=1)",
        "np.concatenate([{X}[:,:1],{v}[:,None]],axis=-1)",
        "np.einsum('ia,ib->iab',{X},{X}).reshape(n,-1)[:,1:].T.reshape(3,1,-1)[1:,0].T",
        "np.hstack([{X},{X},{X}]).reshape(-1,2,3).sum(axis=2)",
        "ea.attend({X},{X},{X})",
        "ea.attend({X},{X},{X},'causal')",
        "ea.rms_norm({X},1)",
    ],
}
LEAVES = {"s": ["c", "x[k]"], "v": ["x", "y"], "w": ["u"], "M": ["A"], "X": ["T"]}


def slopes(f, x):
    """By a complex step, which loses no digits."""
    return np.array([f(x + 1e-30j * step).imag / 1e-30 for step in np.eye(len(x))]).T


def float_softmax(z, axis=-1):
    terms = np.exp(z - z.real.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


def float_rms_norm(x, eps):
    return x / np.sqrt((x**2).mean(-1, keepdims=True) + eps)


IN_FLOATS = SimpleNamespace(
    softmax=float_softmax,
    logsumexp=lambda z, axis=None: np.log(np.exp(z - z.real.max()).sum(axis)) + z.real.max(),
    entropy=lambda p: scipy.special.entr(p).sum(),
    rms_norm=float_rms_norm,
    layer_norm=lambda x, eps: float_rms_norm(x - x.mean(), eps),
    attend=lambda Q, K, V, mask=None: (
        float_softmax(np.where(np.tri(len(Q)) + (mask is None), Q @ K.T, -np.inf)) @ V
    ),
    gradient=slopes,
    jacobian=slopes,
)


def program(template, depth, draws):
    class Parts(dict):
        def __missing__(self, kind):
            is_leaf = depth == 0 or draws.random() < 0.25
            return (
                draws.choice(LEAVES[kind])
                if is_leaf
                else program(draws.choice(TEMPLATES[kind]), depth - 1, draws)
            )

    return f"({template.format_map(Parts())})"


def traced(code, n, m):
    with recording() as recorder:
        shapes = {"x": [n], "y": [n], "u": [m], "A": [n, n], "T": [n, 2], "c": []}
        names = {text: symbols(text, *shape) for text, shape in shapes.items()}
        names |= {"k": Symbol(name("k")) if n == "n" else n - 1, "n": names["x"].size, "m": names["u"].size}
        result = eval(code, names | {"np": exact_numpy, "ea": ea})
    assert not recorder.objections
    return result._node() if isinstance(result, ea.Array) else lift(result)


def compare(code, draws, sizes):
    general = traced(code, "n", "m")
    assert not general.indices
    for part in walk(general):  # A certificate knows an index by its name alone.
        assert len({index.value for index in part.indices}) == len(part.indices), code
    for n in sizes:
        m = draws.choice([1, 2, 3])
        shapes = {"x": [n], "y": [n], "u": [m], "A": [n, n], "T": [n, 2], "c": []}
        rng = np.random.default_rng(draws.randrange(2**32))
        floats = {text: rng.integers(-8, 9, shape) / 8 for text, shape in shapes.items()}
        counts = {"n": n, "m": m, "k": draws.randrange(n)}
        expected = eval(code, floats | counts | {"np": np, "ea": IN_FLOATS})
        exact = {text: ea.array([values])[0] for text, values in floats.items()}
        with RunningClaim():
            on_arrays = eval(
                code, exact | {key: own(x) for key, x in counts.items()} | {"np": exact_numpy, "ea": ea}
            )
        for found in (on_arrays, evaluate(general, exact | counts)):
            assert np.shape(found) == np.shape(expected), code
            np.testing.assert_allclose(np.array(found, dtype=float), expected, 1e-9, 1e-9, err_msg=code)


@pytest.mark.parametrize("template", [template for group in TEMPLATES.values() for template in group])
def test_each_operation(template):
    draws = random.Random(template)
    compare(program(template, 0, draws), draws, [1, 2, 3, 4])


@pytest.mark.parametrize("seed", range(120))
def test_nested_operations(seed):
    draws = random.Random(seed)
    compare(program(draws.choice(TEMPLATES[draws.choice("svMX")]), 2, draws), draws, [1, 2, 3])
