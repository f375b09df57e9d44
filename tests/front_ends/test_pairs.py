import numpy as np
import pytest
import torch
from front_ends import model_pairs, numpy_pairs, pairs, torch_pairs

from proofs_check import equivalent

CASES = {x.name: (x.reference, x.candidate, x.shapes, x.equal, (x.library,) * 2) for x in pairs.PAIRS}
CASES |= {f"numpy-{name}": (*row, ("numpy", "numpy")) for name, row in numpy_pairs.PAIRS.items()}
CASES |= {f"torch-{name}": (*row, ("torch", "torch")) for name, row in torch_pairs.PAIRS.items()}
CASES |= {name: (*row, ("torch", "numpy")) for name, row in model_pairs.PAIRS.items()}


def in_floats(function, library, witness):
    arrays = [np.array(values, dtype=float) for values in witness.values()]
    return function(*(map(torch.tensor, arrays) if library == "torch" else arrays))


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_right_and_floats_show_the_witness(name):
    f, g, shapes, equal, libraries = CASES[name]
    result = equivalent(f, g, shapes, libraries, seconds=None)
    assert (result.verdict, result.checked) == ("proved" if equal else "refuted", True)
    if not equal:
        assert [values.shape for values in result.witness.values()] == list(shapes)
        first, second = (in_floats(*side, result.witness)[result.place] for side in zip((f, g), libraries))
        assert abs(float(first) - float(second)) == pytest.approx(result.gap, rel=1e-3)
        assert result.gap > (1e-6 if name == "numpy-guarded-sum" else 1e-2)


@pytest.mark.parametrize("pair", [x for x in pairs.PAIRS if not x.equal], ids=lambda x: x.name)
def test_which_bugs_random_tests_in_floats_see(pair):
    random, agreements = np.random.default_rng(0), []
    for _ in range(200):
        point = dict(enumerate(map(random.standard_normal, pair.shapes)))
        outputs = (in_floats(f, pair.library, point) for f in (pair.reference, pair.candidate))
        agreements.append(np.allclose(*outputs, rtol=1e-5, atol=1e-5))
    assert all(agreements) != pair.floats_see_it
