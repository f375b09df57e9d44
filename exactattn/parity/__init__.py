"""Parity with and without chain of thought, after Wen, Zhang, Lin and Zhang (arXiv 2410.05459).

The task and the theorems are theirs. The network is our reconstruction, and the learning rates, the
explicit constructions and the certificate are ours.
"""

from exactattn.attention_entropy.head_entropies import head_entropy
from exactattn.attention_entropy.model_rows import attention_rows
from exactattn.attention_entropy.row_entropy import entropy
from exactattn.parity.certificate import Certificate, attended_positions, certify
from exactattn.parity.constructions import construct, construct_uniform, minimum_margin
from exactattn.parity.elimination import eliminate, elimination_success
from exactattn.parity.network import Network
from exactattn.parity.population import gradient_signal, population_gradient, symmetric_start
from exactattn.parity.runs import Run, train
from exactattn.parity.task import Task

__all__ = [
    "Certificate",
    "Network",
    "Run",
    "Task",
    "attended_positions",
    "attention_rows",
    "certify",
    "construct",
    "construct_uniform",
    "eliminate",
    "elimination_success",
    "entropy",
    "gradient_signal",
    "head_entropy",
    "minimum_margin",
    "population_gradient",
    "symmetric_start",
    "train",
]
