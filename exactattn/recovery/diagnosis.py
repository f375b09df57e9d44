"""Turning an attempt's failure into a message that says what to change."""

from exactattn._options import option
from exactattn.errors import RecoveryError
from exactattn.numbers import to_text
from exactattn.recovery.failures import Contradiction, Unresolved
from exactattn.recovery.problem import Problem


def explain(failure: RecoveryError, problem: Problem, attempts: int) -> RecoveryError:
    declared = option("heads" if problem.count_known else "max_heads", problem.heads)
    causes = [f"it has more heads than {declared}"]
    if problem.core is not None:
        causes.insert(0, f"a head's rank is above {option('rank', problem.rank)}")
    if problem.method == "anchored":
        causes.insert(
            0, f"an entry of W is larger than {option('max_weight', to_text(problem.weight_bound))}"
        )
    if not problem.biases:
        causes.append(f"it has biases{problem.bias_advice}")
    if problem.is_exact:
        causes.append("its answers are rounded (pass precision)")
    else:
        causes.append("its answers are less accurate than the declared precision and noise")
    causes.append(f"it is not attention in base {problem.base}")
    suspects = f"{', '.join(causes[:-1])}, or {causes[-1]}"

    if isinstance(failure, Contradiction):
        return RecoveryError(f"the oracle is not what was declared, since {failure}: {suspects}")
    draws = "this draw of directions" if attempts == 1 else f"{attempts} draws of directions"
    if isinstance(failure, Unresolved) and not problem.is_exact:
        remedy = "less noise" if problem.precision == "exact" else "more digits"
        if not isinstance(problem.precision, int) and problem.precision != "exact":
            remedy += ", or " + option("method", '"isolate"')
        if problem.count_known:
            remedy += f", or {option('max_heads')} if heads may repeat or cancel"
        return RecoveryError(
            f"the answers have too few digits for {draws}, since {failure}. It needs {remedy}. "
            f"If that does not help, {suspects}"
        )
    return RecoveryError(f"{draws} failed, since {failure}. Try another seed; if that fails too, {suspects}")
