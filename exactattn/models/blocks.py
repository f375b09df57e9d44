"""Old import paths, until their users have moved to `exactattn.arrays`."""

from contextvars import ContextVar
from typing import Any

from exactattn.arrays import attend as attend
from exactattn.arrays import inner as inner
from exactattn.arrays import softmax as softmax
from exactattn.arrays.bases import integer_exponent as integer_exponent
from exactattn.arrays.weights import _remembered as _remembered

array_wrapper: ContextVar[Any] = ContextVar("array_wrapper", default=None)
