import copy
import math
import pickle
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pytest

import exactattn as ea
from exactattn.expressions.running import RunningClaim

z, A = ea.array([3, 0, -1]), ea.array([[1, 2, 3], [4, 5, 6]])


def test_arithmetic_is_numpys_and_exact():
    assert (2 * z).tolist() == [6, 0, -2] and (z + z).tolist() == [6, 0, -2]
    assert (A / 3)[0].tolist() == [Fraction(1, 3), Fraction(2, 3), 1]
    assert (A - z).tolist() == [[-2, 2, 4], [1, 5, 7]]
    assert (ea.array([4, 9]) ** "1/2").tolist() == [2, 3]
    assert (ea.array([10**6]) ** 12)[0] == 10**72
    assert (np.array([1, 2]) @ A).tolist() == [9, 12, 15]
    assert ((z > 0) / 3)[0] == Fraction(1, 3)


def test_large_products_agree_with_numpy():
    a, b = np.random.default_rng(0).integers(-99, 99, (2, 12, 12))
    assert (ea.array(a) / 7 @ b * 7).tolist() == (a @ b).tolist()


@pytest.mark.parametrize("other", [[1, 2, 3], (1, 2, 3)])
def test_plus_with_a_list_or_a_tuple_is_refused(other):
    with pytest.raises(TypeError, match="ambiguous"):
        z + other
    with pytest.raises(TypeError):
        other + z


def test_a_list_can_still_be_extended():
    entries = [7]
    entries += z
    assert entries == [7, 3, 0, -1] and type(entries) is list


def test_as_a_container_it_is_the_tuple_of_its_rows():
    assert isinstance(A, Sequence) and len(A) == 2 and list(reversed(z)) == [-1, 0, 3]
    assert {((1, 2, 3), (4, 5, 6)): "found"}[A] == "found"
    assert 3 in z and 7 not in z and (4, 5, 6) in A and (4, 5) not in A
    assert 0 not in ea.array([[0, 0]])
    assert pickle.loads(pickle.dumps(A)).tolist() == A.tolist() and copy.deepcopy(A) is A
    assert ea.array([0]) and not ea.array([])
    with pytest.raises(TypeError, match="cannot be changed"):
        z[0] = 1
    with pytest.raises(IndexError):
        z[3]


def test_equality_is_of_the_shape_and_all_entries():
    assert z == [3, 0, -1] and (3, 0, -1) == z  # noqa: SIM300
    for other in ([3, 0, 0], [3, 0], [[3, 0, -1]], [[3], [0, 1]], "text", None, {3, 0, -1}):
        assert not bool(z == other) and z != other
    assert ea.array([1, 1]) != [1] and ea.array([0, 0]) == 0 and not bool(z == 0)


def test_an_early_difference_decides_before_balls_overlap():
    assert ea.array([1, ea.Ball(0, 1)]) != [2, ea.Ball(0, 1)]
    with pytest.raises(ea.Undecided):
        bool(ea.array([1, ea.Ball(0, 1)]) == [1, ea.Ball(0, 1)])


def test_order_is_of_every_entry():
    assert z <= 3 and z >= [-1, -1, -1] and not bool(z <= 2)
    assert (z < 4)._asserted() is True and (z > -1)._asserted() is False


@pytest.mark.parametrize(
    "use", [lambda: sorted(A), lambda: max(z, 0), lambda: bool(z != 0), lambda: bool((z >= 0) | (z <= 0))]
)
def test_other_masks_have_no_truth_value(use):
    with pytest.raises(ea.InputError, match=r"\.all\(\) or \.any\(\)"):
        use()


def test_masks_combine_and_select():
    assert (~(z > 0) & (z != -1)).tolist() == [False, True, False]
    assert z[z >= 0].tolist() == [3, 0] and (z >= 0).sum() == 2
    assert (z[z > 9] > 0).all() is True and (z > 9).any() is False
    with pytest.raises(ea.InputError, match="between masks"):
        (z > 0) + (z > 1)
    with pytest.raises(ea.InputError, match="brackets"):
        z & z


def test_inside_a_claim_nothing_that_it_hands_out_rounds():
    with RunningClaim():
        assert z[0] * 0.1 == z.sum() * 0.15 == next(iter(z)) * 0.1 == Fraction(3, 10)
        assert 1 / z.size == 1 / A.shape[1] == Fraction(1, 3)
        assert (z * 0.1)[0] == ea.Attention([([[1]], [1])])([[3]]) * 0.1 == Fraction(3, 10)
        assert not ~(z < 9).all()


def test_a_gaussian_model_is_the_same_inside_a_claim():
    with RunningClaim():
        inside = ea.Attention.gaussian(2, 1)
    assert inside == ea.Attention.gaussian(2, 1)


def test_it_prints_like_a_tuple_and_as_mathematics():
    assert repr(ea.array([6, 0, "1/2"])) == "(6, 0, Fraction(1, 2))"
    assert str(ea.array([["1/2"], [3]])) == "((1/2,), (3,))"
    assert r"\begin{pmatrix} 1 & 2 & 3 \\ 4 & 5 & 6 \end{pmatrix}" in A._repr_latex_()


def test_models_hand_out_arrays():
    model, layer = ea.Attention([(ea.LowRank([[1], [2]], [[3, 4]]), [1, 0])]), ea.Transformer.random(2, 1, 2)
    (head,) = model.heads
    passed = []
    handed = [head.W, head.v, head.b, *head.factors, layer.w, *layer.heads[0], layer.hidden([[1, 0]])]
    handed += [ea.Leverage([[1], [2]])([1, 1]), ea.separating_input(model, ea.Attention([], dim=2))]
    handed += [ea.jacobian(lambda x: passed.append(x) or x, [1]), *passed]
    assert all(isinstance(value, ea.Array) for value in handed)


def test_another_librarys_row_or_column_is_a_vector_for_softmax():
    assert ea.softmax(np.ones((1, 2))) == ea.softmax(np.ones((2, 1))) == ("1/2", "1/2")
    assert ea.softmax(ea.array([[1], [1]])) == ea.softmax(np.ones((2, 1)), axis=-1) == ((1,), (1,))


def test_minus_infinity_hides_a_score():
    scores = ea.array([1, -math.inf]) * 2 + 1
    assert ea.softmax(scores) == (1, 0) and scores.max() == ea.logsumexp(scores) == 3
    assert ea.tanh(scores)[1] == -1 and (scores > -(10**99)).tolist() == [True, False]
    for undefined in (lambda: scores - scores, lambda: scores * 0, lambda: ea.softmax(scores[1:])):
        with pytest.raises(ea.InputError, match="-inf"):
            undefined()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ea.array([[1], [1, 2]]), "ragged"),
        (lambda: ea.array([1, [2]]), r"\[1\]"),
        (lambda: ea.array([1, math.nan]), "finite"),
        (lambda: ea.array(3), "sequence"),
        (lambda: ea.array({1, 2}), "sequence"),
        (lambda: A + A.T, r"\(2, 3\) and \(3, 2\) do not broadcast"),
        (lambda: Fraction(1, 3) ** z, "round"),
        (lambda: 1 / z, "division by zero"),
        (lambda: z[z > 9].mean(), "too few"),
        (lambda: ea.hardmax([-math.inf]), "-inf"),
        (lambda: A.sum(axis=2), "no axis 2"),
        (lambda: A.reshape(4, -1), "cannot be reshaped"),
        (lambda: z[z > 9].max(), "empty"),
        (lambda: ea.array(range(10**4))[:, None] * ea.array(range(10**4)), "limit"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ea.InputError, match=message):
        call()
