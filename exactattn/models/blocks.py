"""Old import paths, until their users have moved to `exactattn.arrays`."""

from contextvars import ContextVar
from typing import Any

from exactattn.arrays import inner as inner
from exactattn.arrays import softmax as softmax

array_wrapper: ContextVar[Any] = ContextVar("array_wrapper", default=None)
