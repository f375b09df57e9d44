"""The catalogue: a folder for each subject, and in it a module for each group of statements.

Modules are found automatically. `recovery/length_two.py` is the group `recovery-length-two`, and a module
named after its folder has that name alone. The first line of a module's docstring is the group's title.
"""

from proofs_check.catalogue import entry
from proofs_check.certificates import certificate

__all__ = ["certificate", "entry"]
