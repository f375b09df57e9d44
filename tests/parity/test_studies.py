import pytest

from exactattn.errors import InputError
from exactattn.studies.parity_gap import Gap, Trial, measure_gap


def test_a_chain_needs_fewer_samples_and_spent_budgets_show():
    gap = measure_gap(30, [3, 1], seeds=2, budget=20_000)
    assert gap.median(1, "cot") == gap.median(1, "direct")  # the same task, so the same run
    assert all(trial.solved for trial in gap.select(3, "cot"))
    assert [(trial.samples, trial.solved) for trial in gap.select(3, "direct")] == [(156 * 128, False)] * 2
    assert gap.median(3, "direct") is None
    assert 30 <= gap.median(3, "elimination") < 40


def test_unsolved_runs_count_against_the_median():
    def median(*outcomes):
        return Gap(9, 100, tuple(Trial(2, "cot", 0, *outcome) for outcome in outcomes)).median(2, "cot")

    assert median((70, True), (96, False), (10, True)) == 70
    assert median((96, False), (96, False), (10, True)) is None


def test_the_sweep_resumes_from_its_store(tmp_path):
    first, again = (measure_gap(6, [2], seeds=1, store=tmp_path / "runs") for _ in range(2))
    assert first == again
    assert (tmp_path / "runs").stat().st_size


@pytest.mark.parametrize(("sizes", "cause"), [([2, 5], "larger than the 4 input bits"), ([], "at least one")])
def test_bad_sizes_name_their_cause(sizes, cause):
    with pytest.raises(InputError, match=cause):
        measure_gap(4, sizes)
