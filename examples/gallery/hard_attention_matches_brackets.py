"""Two layers of hard attention recognise balanced brackets. Standard."""

from itertools import accumulate

import exactattn as ea
from proofs_check import claim, spaces

STRINGS = spaces.vectors(range(1, 9), spaces.choice([1, -1]))  # 1 opens a bracket, and −1 closes one


def accepts(signs, ties="average"):
    """In layer one all scores tie, so each position gets its prefix's mean. Layer two finds the least."""
    prefixes = (signs[: i + 1] for i in range(len(signs)))
    depths = ea.array([ea.hardmax(0 * prefix, ties=ties) @ prefix for prefix in prefixes])
    return ea.hardmax(-depths) @ depths >= 0 and depths[-1] == 0


def is_balanced(signs):
    return min(accumulate(signs)) >= 0 and sum(signs) == 0


@claim(signs=STRINGS)
def hard_attention_matches_brackets(signs):
    """If ties are averaged, exactly the balanced strings are accepted."""
    return accepts(signs) == is_balanced(signs)


@claim(signs=STRINGS)
def brackets_with_leftmost_ties(signs):
    """False: if the leftmost of the tied positions takes all the weight, layer one cannot count."""
    return accepts(signs, ties="left") == is_balanced(signs)
