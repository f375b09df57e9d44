"""The checker: a statement and its evidence go in, and "valid" or not comes out. It is trusted.

It needs only Python 3.11 and mpmath, and so repeats the definitions that the library has elsewhere.
`python -m proofs_check.certificates.joining` joins these modules, in this order, into `verifier.py`.
"""

MODULES = (
    "limits",
    "signs",
    "intervals",
    "terms",
    "functions",
    "context",
    "algebra",
    "reals",
    "vectors",
    "logic",
    "built_ins",
    "rules",
    "language",
    "domains",
    "proofs",
    "documents",
)
