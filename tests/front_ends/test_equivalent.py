import json
import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from front_ends import numpy_pairs, pairs, torch_pairs

import exactattn as ea
from exactattn.errors import NotExact
from proofs_check import Result, equivalent
from proofs_check.certificates import Certificate, verify
from proofs_check.cli import run
from proofs_check.engine import equivalence_tracing

FOUR = [(4, 2)] * 3


def test_a_proof_has_a_certificate_that_fails_once_it_is_changed(tmp_path):
    result = equivalent(pairs.causal, pairs.flash, FOUR)
    assert isinstance(result, Result) and "without rounding" in result.scope
    assert [x.name for x in result.formula.variables] == ["Q", "K", "V"]
    result.certificate.save(tmp_path / "flash.json")
    assert verify(tmp_path / "flash.json")
    document = result.certificate.document
    assert not Certificate(document | {"facts": [f"{document['facts'][-1]} + V[0][0]"]}).verify()


def test_a_refutation_has_a_certificate_and_a_snippet():
    result = equivalent(pairs.causal, pairs.finite_mask, FOUR)
    assert result.certificate.verify() and result.certificate.statement.startswith("it is false")
    exec(result.snippet, names := {})
    assert names["Q"] == result.witness["Q"] and str(list(result.place)) in result.reason


def test_folding_finfo_min_is_reported():
    assert "finfo.min" in equivalent(numpy_pairs.causal, numpy_pairs.multiplied_mask, FOUR).scope
    assert "finfo.min" not in equivalent(pairs.causal, pairs.flash, FOUR).scope


def test_finfo_min_is_finite_outside_a_softmax():
    least = np.finfo(np.float32).min
    assert equivalent(lambda x: np.maximum(x, least), lambda x: x, [(1,)]).verdict == "refuted"


def test_tables_that_differ_by_rounding_give_no_verdict():
    def scores(q, k, start=0):
        return pairs.rope(q, start + np.arange(3)) @ pairs.rope(k, start + np.arange(3)).T

    def in_torch(q, k, v):
        return torch_pairs.rotated(q, k, v, offset=5)

    for result in (
        equivalent(scores, lambda q, k: scores(q, k, 7), [(3, 2)] * 2),
        equivalent(torch_pairs.rotated, in_torch, [(1, 1, 2, 2)] * 3, "torch"),
    ):
        assert result.verdict == "undecided" and "size of rounding" in result.reason


def test_a_gap_that_floats_hide_still_refutes():
    result = equivalent(np.tanh, lambda x: np.tanh(x) * (1 + 1e-30 / (1 + x * x)), [(1,)])
    assert result.verdict == "refuted" and "floats hide" in result.reason


def test_a_branch_on_one_number_is_found():
    result = equivalent(lambda x: x, lambda x: x + 1 if x[0] == 37 else x, [(2,)])
    assert (result.verdict, result.witness["x"][0], result.gap) == ("refuted", 37, 1)


def test_a_quotient_that_may_be_undefined_is_not_proved():
    assert equivalent(lambda x: x / x, np.ones_like, [(2,)], seconds=5).verdict == "undecided"
    assert equivalent(lambda x: 0 * (1 / x), np.zeros_like, [(2,)], seconds=5).verdict == "undecided"


def test_an_assertion_that_can_fail_bars_a_proof():
    def checked(x):
        assert x[0] < 10**9
        return x

    result = equivalent(checked, lambda x: x, [(1,)])
    assert result.verdict == "undecided" and "input takes, checked raised AssertionError" in result.reason


def test_results_may_hold_the_same_infinities():
    mask = np.triu(np.full((2, 2), -np.inf), 1)
    assert equivalent(lambda x: x + mask, lambda x: np.where(np.tri(2), x, -np.inf), [(2, 2)]).holds


def test_several_results_and_lone_numbers():
    result = equivalent(lambda x, c: (x, {"y": c * x}), lambda x, c: (x, {"y": c + x}), [(1,), ()])
    assert (result.verdict, result.place) == ("refuted", (1, "y", 0))


def test_code_that_tells_symbols_from_floats_gets_no_verdict():
    result = equivalent(lambda x: x, lambda x: x + 1 if hasattr(x, "__array_interface__") else x, [(2,)])
    assert result.verdict == "undecided" and "tracing does not follow" in result.reason


def test_a_fault_in_a_front_end_gives_no_verdict(monkeypatch):
    exactly = equivalence_tracing.run_exactly
    monkeypatch.setattr(equivalence_tracing, "run_exactly", lambda f, *rest: exactly(np.exp, *rest))
    assert equivalent(np.exp, np.tanh, [(2,)]).verdict == "undecided"


def with_fft(x):
    return np.fft.fft(x).real


def with_erfinv(x):
    return torch.erfinv(x / 4)


def swallowing(x):
    try:
        return np.arctan(x)
    except Exception:
        return x


def wholly_masked(Q, K, V):
    return numpy_pairs.causal(Q, K, V, diagonal=0)


@pytest.mark.parametrize(
    ("function", "library", "words"),
    [
        (
            with_fft,
            "numpy",
            r"np\.fft\.fft has no exact version here, at line \d+ of .*test_equivalent.py: ret",
        ),
        (with_erfinv, "torch", r"erfinv .* at line \d+ of .*test_equivalent.py: return torch.erfinv"),
        (swallowing, "numpy", r"np\.arctan .* return np.arctan"),
        (lambda x: x.astype(int), "numpy", "cast to integers"),
        (lambda x: x.long(), "torch", "cast to integers"),
        (lambda x: x.view(torch.int64), "torch", "view"),
        (lambda x: torch.tensor(x.tolist()), "torch", "tolist"),
    ],
)
def test_an_unknown_operation_is_named_with_its_line(function, library, words):
    with pytest.raises(NotExact, match=words):
        equivalent(function, function, [(2,)], library)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((pairs.causal, wholly_masked, FOUR), r"returns NaN.* x = x - np.max"),
        ((np.exp, np.sum, [(2,)]), r"differ in shape: \(2,\) against \(\)"),
        ((np.exp, lambda x: x @ np.ones(3), [(2,)]), "raised ValueError"),
        ((np.exp, lambda x: None, [(2,)]), "no array"),
        ((np.exp, lambda x: x + np.random.rand(), [(2,)]), "run again"),
        ((torch.exp, torch.nn.Dropout(), [(40,)], "torch"), r"\.eval\(\)"),
        ((np.exp, lambda x: x - math.inf, [(2,)]), "infinity"),
        ((np.exp, 3, [(2,)]), "two functions"),
        ((np.exp, np.exp, (4, 2)), "a shape for each"),
        ((np.exp, np.exp, [(0,)]), "length"),
        ((np.exp, np.exp, [(1000, 1000)]), "limit"),
        ((np.exp, np.exp, [(2,)], "jax"), "library"),
    ],
)
def test_bad_input_is_explained(arguments, words):
    with pytest.raises(ea.InputError, match=words):
        equivalent(*arguments)


def test_an_endless_function_is_stopped():
    def endless(x):
        while True:
            pass

    assert "ran out" in equivalent(np.exp, endless, [(2,)], seconds=0.1).reason


def test_torch_works_after_its_threads_have_started():
    count = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        torch.ones(10**6).exp().sum()
        assert equivalent(lambda x: x * torch.ones(10**6).mean(), lambda x: x, [(2,)], "torch").holds
    finally:
        torch.set_num_threads(count)


def test_numpy_code_needs_no_torch():
    program = (
        "import sys; sys.modules['torch'] = None\n"
        "import numpy as np, exactattn as ea; from proofs_check import equivalent\n"
        "print(equivalent(np.square, lambda x: x * x, [(2,)]).verdict, ea.enclose(np.exp, 0.0) == 1)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["proved", "True"], done.stderr


def test_the_command(tmp_path, capsys):
    def status(f, g, *options):
        return run(["equivalent", f"{pairs.__file__}:{f}", f"{pairs.__file__}:{g}", *options])

    shapes, saved = ["--shape", "4,2", "--shape", "(4, 2)", "--shape", "4x2"], tmp_path / "proof.json"
    assert status("causal", "flash", *shapes, "--certificate", str(saved)) == 0
    assert "causal == flash: proved" in capsys.readouterr().out and verify(saved)
    assert status("causal", "finite_mask", *shapes, "--json") == 1
    assert json.loads(capsys.readouterr().out)["gap"] > 0.01
    assert status("by_hand", "gqa", *["--shape", "1,2,2"] * 3, "--torch") == 0
    assert status("causal", "flash", "--shape", "4,-2") == 2
    assert status("causal", "flash", "--shape", "4,2") == 2
    assert "missing 2 required" in capsys.readouterr().err


def test_an_error_keeps_its_kind_after_dask_has_changed_how_exceptions_are_pickled():
    pytest.importorskip("distributed")
    with pytest.raises(NotExact, match="arctan"):
        equivalent(lambda x: np.arctan(x), np.tanh, [(2,)])
