import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactattn.attention_entropy.contrasts import Entropies, compare_conditions, compare_models
from exactattn.errors import InputError
from exactattn.studies.word_problems import measure, prompts, word_problems


@given(st.integers(0, 10**6))
def test_solutions_follow_their_questions(seed):
    for question, solution, answer in word_problems(2, seed=seed):
        opening, *events = question.split(" Then it ")
        total = int(re.search(r"\d+", opening)[0])
        for event, shown in zip(events, re.findall(r"= (\d+)", solution), strict=True):
            verb, amount = event.split()[0], int((re.findall(r"\d+", event) or [0])[0])
            total += {"buys": amount, "gives": -amount, "doubles": total, "triples": 2 * total}[verb]
            assert total == int(shown) > 1
        assert f" {total} " in answer


def encode(text):
    return [sum(word.encode()) for word in text.split()]


def test_the_shuffle_keeps_the_question_the_tokens_and_the_answer():
    short, worked, shuffled, *_ = prompts(word_problems(2), encode)
    assert shuffled.tokens != worked.tokens
    assert sorted(shuffled.tokens) == sorted(worked.tokens)
    assert len({(*p.tokens[: -p.last], *p.tokens[-short.last :]) for p in (short, worked, shuffled)}) == 1


def test_a_tokenizer_that_marks_the_start_of_a_text_marks_only_the_question():
    for prompt in prompts(word_problems(2), lambda text: [0, *encode(text)]):
        assert prompt.tokens.count(0) == 1


def test_the_controls_expose_an_effect_of_length_alone():
    random = np.random.default_rng(0)

    def noise(tokens, last):
        length = len(tokens)
        terms = np.exp(2 * random.standard_normal((1, 4, last, length))) * np.tri(last, length, length - last)
        return terms / terms.sum(axis=-1, keepdims=True)

    found = {
        (c.name, c.reduce): c.change for c in compare_conditions(measure(word_problems(60), encode, noise))
    }
    assert found["all rows", "min"].high < -0.1
    for control in ("first rows", "shuffled"):
        assert found[control, "min"].low < 0 < found[control, "min"].high


def rows(*entropies):
    """One head on six keys, with uniform rows (1) and one-hot rows (0)."""
    seen = np.tri(len(entropies), 6, 6 - len(entropies))
    return np.array([[[row / row.sum() if value else np.eye(6)[0] for row, value in zip(seen, entropies)]]])


def study(*solutions):
    conditions = [{"answer": rows(1), "solution": rows(*solution)} for solution in solutions]
    return Entropies.of(
        (i, name, array) for i, arrays in enumerate(conditions) for name, array in arrays.items()
    )


def test_contrasts_by_hand():
    found = {(c.name, c.reduce): c for c in compare_conditions(study((1, 1, 0, 0), (1, 1, 1, 0)))}
    assert len(found) == 6
    assert found["all rows", "mean"].change == pytest.approx((-3 / 8, -1 / 2, -1 / 4))
    assert found["all rows", "min"].change == pytest.approx((-1, -1, -1))
    assert found["first rows", "min"].change == pytest.approx((0, 0, 0))
    assert found["last rows", "mean"].by_head.mean == pytest.approx(np.array([[-1]]))


def test_the_bootstrap_has_the_width_of_the_normal_interval_and_pairs_problems():
    halves = study(*[(1,), (0,)] * 50)
    assert compare_conditions(halves)[0].change == pytest.approx((-0.5, -0.598, -0.402), abs=0.015)
    reordered = Entropies(dict(reversed(halves.rows.items())))
    assert all(contrast.change == (0, 0, 0) for contrast in compare_models(halves, reordered))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: study((1,)), "at least two problems"),
        (lambda: Entropies.of([(0, "answer", rows(1)), (1, "answer", rows(1))]), "0-solution is missing"),
        (lambda: Entropies.of([(0, "cot", rows(1))]), "must end in one of"),
        (lambda: Entropies.of([(0, "answer", rows(1))] * 2), "twice"),
        (lambda: Entropies.of([(0, "answer", np.eye(3)[None, None])]), "rows that follow the question"),
        (lambda: compare_models(study((1,), (1,)), study((1,), (1,), (1,))), "same problems"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
