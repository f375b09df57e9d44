"""Every entry of the catalogue: its description, its verdict and its certificate."""

from collections import Counter

import pytest

from exactattn.errors import InputError
from exactattn.sweeps.pickling import pack
from proofs_check import catalogue
from proofs_check.cli.certificates_of_entries import certify
from proofs_check.export.html import typeset

ENTRIES = catalogue.entries()


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: f"{entry.group}:{entry.name}")


def test_names_are_unique():
    counts = Counter(entry.name.lower() for entry in ENTRIES)
    assert counts and [name for name, count in counts.items() if count > 1] == []


def test_every_entry_can_be_sent_to_a_worker():
    arrived, _ = pack(ENTRIES, "the catalogue", {}).open()
    assert [entry.name for entry in arrived] == [entry.name for entry in ENTRIES]


def test_a_group_is_named_after_its_folder_and_module():
    assert {"parity", "parity-gradients", "recovery-length-two"} <= set(catalogue.groups())
    for group in catalogue.groups():
        assert {entry.group for entry in catalogue.entries(group)} == {group}
    with pytest.raises(InputError, match="no group named 'recovery-shared'"):
        catalogue.entries("recovery-shared")


@each(ENTRIES)
def test_it_has_a_source_a_statement_and_a_formula(entry):
    assert entry.source and entry.statement
    markup = typeset(entry.formula)
    assert "<math" in markup or entry.group.startswith("lemmas"), (
        "only their Statements are short enough to serve"
    )
    assert "\\" not in markup, "a LaTeX command that the report cannot typeset"
    if entry.deep:
        assert entry.claim.over(**entry.deep).spaces.keys() == entry.claim.spaces.keys()


@each([entry for entry in ENTRIES if entry.expected != "refuted"])
def test_a_true_claim_has_a_false_neighbour(entry):
    assert any(entry.name in other.neighbour_of and not other.deep_only for other in ENTRIES)


@each([entry for entry in ENTRIES if entry.expected == "refuted"])
def test_a_false_claim_has_true_neighbours(entry):
    assert set(entry.neighbour_of) <= {other.name for other in ENTRIES if other.expected != "refuted"}


@each([entry for entry in ENTRIES if not entry.deep_only])
def test_its_verdict_and_certificate(entry):
    result = entry.check(seconds=None)
    assert result.verdict == entry.expected, result
    assert result.checked or entry.expected != "proved"
    _, verification = certify(entry, result, "")
    needs_one = entry.certificate or entry.expected == "refuted"
    assert verification.status in (["valid"] if needs_one else ["valid", "unchecked", "replay"]), str(
        verification
    )


def test_the_manual_lists_every_entry():
    text = catalogue.markdown()
    assert [entry.name for entry in ENTRIES if f"| `{entry.name}` |" not in text] == []
