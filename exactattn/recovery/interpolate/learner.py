"""Asking one schedule after another, until a draw of directions succeeds."""

from exactattn._progress import progress_bar
from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.oracles import Oracle
from exactattn.recovery.answers import ask
from exactattn.recovery.diagnosis import explain
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.directions import draw, most_attempts
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery


def interpolate(oracle: Oracle, problem: Problem, progress: bool | None) -> Recovery[Attention]:
    failures: list[RecoveryError] = []
    for attempts in range(1, most_attempts(problem) + 1):
        plan = Schedule(problem, draw(problem, attempts - 1))
        try:
            with progress_bar(len(plan), "recovering", unit="queries", show=progress) as bar:
                model, guarantee, error = plan._attempt((ask(oracle, tokens) for tokens in plan), bar.update)
        except Contradiction as failure:
            raise explain(failure, problem, attempts) from None
        except (Unlucky, Unresolved) as failure:
            failures.append(failure)
        else:
            return Recovery(
                model, oracle.queries, oracle.max_length, attempts, guarantee, error, method=problem.method
            )
    raise explain(failures[0], problem, len(failures))
