"""Settling most instances of a grid in arrays, so that few are left for exact arithmetic.

`flattening` writes a statement out in scalar steps, and `programs` runs them on the blocks of `ordering`.
The numbers are those of `rationals` while they are small, and otherwise those of `intervals`. Instances that
stay open get a second pass with the exact sums of exponentials in `exponentials`, which settles ties.
"""

from proofs_check.search.grids.flattening import Coordinate as Coordinate
from proofs_check.search.grids.sieve import Sieve as Sieve
