"""Write a statement about attention as a Python function; get a proof, a full check or a counterexample."""

from proofs_check import spaces
from proofs_check.engine.checking import check, find
from proofs_check.engine.constants import Bracket, best_constant
from proofs_check.engine.equivalence import equivalent
from proofs_check.engine.results import Example, Result
from proofs_check.stating.claims import Claim, ClaimError, Verdict, assume, claim, have

__all__ = [
    "Bracket",
    "Claim",
    "ClaimError",
    "Example",
    "Result",
    "Verdict",
    "assume",
    "best_constant",
    "check",
    "claim",
    "equivalent",
    "find",
    "have",
    "spaces",
]
