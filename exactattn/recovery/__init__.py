"""Recovering a model from black-box queries."""

from exactattn.recovery.entry import recover, schedule
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.result import Recovery

__all__ = ["Recovery", "Schedule", "recover", "schedule"]
