"""A hook that only the rerunning engine imports."""

from contextvars import ContextVar
from typing import Any

array_wrapper: ContextVar[Any] = ContextVar("array_wrapper", default=None)
