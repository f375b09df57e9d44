"""A file of queries stores its seed, and solves only while that seed gives the same queries."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import exactattn as ea

RELEASED = json.loads((Path(__file__).parent / "format1" / "schedules.json").read_text())


@pytest.mark.parametrize("sample", RELEASED, ids=lambda sample: str(sample["settings"]))
def test_a_seed_gives_the_queries_that_it_gave_in_format_1(sample):
    *_, last = ea.schedule(3, confirm=0, **sample["settings"])
    assert last[:2] == [[Fraction(entry) for entry in token] for token in sample["last query"]]
