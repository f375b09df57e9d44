import pytest

import exactattn as ea


@pytest.mark.parametrize("logit", [-(2**12), -(2**64), -(2**70), -(2**100)])
def test_a_token_with_a_vast_negative_logit_has_no_weight(logit):
    """The logit is an exact ball, so its exponential is accurate. gmpy2 2.2 cannot shift by so much."""
    assert ea.Attention([([[logit]], [1])]).oracle(30)([[2], [1]]) == 1
