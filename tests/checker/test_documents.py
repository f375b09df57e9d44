"""What a certificate prints is what is checked, and all work on it counts against the limit."""

import pytest

from proofs_check.checker.documents import verify
from proofs_check.checker.limits import Malformed


def test_a_tuple_in_a_list_does_not_print_as_two_members():
    result = verify({"format": 2, "let": {"v": ["1, 2"]}, "facts": ["len(v) == 1"]})
    assert result and "let v = [(1, 2)]" in result.statement


def doubled(seed, pair):
    """A value with 2^60 leaves, in a few hundred characters."""
    return f"(lambda f: {'f(' * 60}{seed}{')' * 60})(lambda a: {pair})"


ENDLESS = {
    "a member of a choice": {"for": {"x": f"choice([{doubled('1', '[a, a]')}])"}},
    "a hypothesis": {"assume": [f"x > 0 and {doubled('True', 'a and a')}"]},
    "long numbers": {"facts": ["True or " + " < ".join(f"{k}e70000" for k in range(1, 9000))]},
    "the error function": {"facts": ["erf(1000) < 1"]},
}


@pytest.mark.parametrize("place", ENDLESS)
def test_hidden_work_is_counted(place):
    document = {"format": 2, "for": {"x": "reals"}, "facts": ["x == x"], "example": {"x": "1"}}
    with pytest.raises(Malformed, match="more steps"):
        verify(document | ENDLESS[place], 300_000)
