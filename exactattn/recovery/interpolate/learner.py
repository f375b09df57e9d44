"""Asking one schedule after another, until a draw of directions succeeds."""

from functools import cache, partial

from exactattn._progress import progress_bar
from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.oracles import Oracle
from exactattn.recovery.answers import ask
from exactattn.recovery.confirmation import Confirmer
from exactattn.recovery.diagnosis import explain
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.attempt import SpareQueries
from exactattn.recovery.interpolate.directions import draw, most_attempts
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.laws import examine
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery


def interpolate(oracle: Oracle, problem: Problem, progress: bool | None) -> Recovery[Attention]:
    counter, confirmer = Oracle(oracle), Confirmer(Oracle(oracle), problem)
    spare = SpareQueries(confirmer, cache(partial(examine, counter, problem)))
    failures: list[RecoveryError] = []
    for attempts in range(1, most_attempts(problem) + 1):
        plan = Schedule(problem, draw(problem, attempts - 1))
        answers = map(partial(ask, counter), plan._probes())
        try:
            with progress_bar(
                len(plan) - plan.confirmations, "recovering", unit="queries", show=progress
            ) as bar:
                model, guarantee, error = plan._attempt(answers, spare, bar.update)
        except Contradiction as failure:
            raise explain(failure, problem, attempts) from None
        except (Unlucky, Unresolved) as failure:
            failures.append(failure)
        else:
            counts = counter.queries, counter.max_length, attempts
            return Recovery(model, *counts, guarantee, error, len(confirmer.answered), problem.method)
    # Where one draw lacked digits, they are a likelier cause than bad luck in the others.
    blurred = [failure for failure in failures if isinstance(failure, Unresolved) and not problem.is_exact]
    raise explain((blurred or failures)[0], problem, len(failures))
