"""Standard lemmas and their false neighbours: the verdict and the time of each, beside z3 at length 3."""

import argparse
import os
import statistics
from pathlib import Path

from lemma_sets import any_length, fixed_size, unseen

from proofs_check import Claim, catalogue, check
from proofs_check.tracing.tracer import trace


def claims_in(module):
    """Each claim, and whether it is true."""
    members = vars(module).items()
    return [(member, not name.endswith("_false")) for name, member in members if isinstance(member, Claim)]


def lemma_sets():
    standard = catalogue.entries(*(group for group in catalogue.groups() if group.startswith("lemmas")))
    return {
        "any-length": [(entry.claim, entry.expected == "proved") for entry in standard]
        + claims_in(any_length),
        "fixed-size": claims_in(fixed_size),
        "unseen": claims_in(unseen),
    }


def cpu_time():
    """With that of the child processes, in which proofs are searched for."""
    return sum(os.times()[:4])


def timed(work, *arguments, **options):
    start = cpu_time()
    return work(*arguments, **options), cpu_time() - start


def run(title, claims, options):
    print(f"{title}\n{'lemma':36}{'verdict':11}{'seconds':>8}  z3")
    times, refuted, by_z3 = [], 0, 0
    for claim, is_true in claims:
        result, seconds = timed(check, claim, seconds=options.seconds, progress=False)
        if result.verdict == ("refuted" if is_true else "proved"):
            raise SystemExit(f"{claim.name} is wrongly {result.verdict}")
        times += [seconds] * (result.verdict == "proved")
        refuted += result.verdict == "refuted"
        line = f"{claim.name:36}{result.verdict:11}{seconds:8.2f}"
        if is_true and options.z3:
            from lemma_sets.smt import is_proved_by_z3

            is_proved, seconds = timed(is_proved_by_z3, trace(claim).statement.document(), options.z3)
            by_z3 += is_proved
            line += f"  {'proved' if is_proved else 'open':7}{seconds:6.2f}"
        print(line, flush=True)
        if options.save and result.certificate:
            (options.save / title).mkdir(parents=True, exist_ok=True)
            result.certificate.save(options.save / title / f"{claim.name}.json")
    true = sum(is_true for _, is_true in claims)
    print(f"proved {len(times)} of {true}, refuted {refuted} of {len(claims) - true}")
    if times:
        print(f"a proof takes {statistics.median(times):.2f} s in the median, and {max(times):.1f} s at most")
    print(f"z3 proved {by_z3} of {true}\n" if options.z3 else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of lemmas or of sets; all by default")
    parser.add_argument("--seconds", type=float, default=60, help="for each check")
    parser.add_argument("--z3", type=float, default=10, help="seconds for z3 on each lemma; 0 leaves it out")
    parser.add_argument("--save", type=Path, help="a folder for the certificates")
    options = parser.parse_args()
    for title, claims in lemma_sets().items():
        chosen = [pair for pair in claims if not options.names or {title, pair[0].name} & set(options.names)]
        if chosen:
            run(title, chosen, options)


if __name__ == "__main__":
    main()
