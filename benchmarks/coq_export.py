"""How many certificates Coq accepts, and how long each takes. `lemmas.py --save DIR` writes some."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from proofs_check.checker.documents import read, verify
from proofs_check.export.coq.folder import module_name, write_folder
from proofs_check.export.coq.terms import Unsupported
from proofs_check.export.coq.theorems import coq_source


def cpu_time():
    return sum(os.times()[:4])


def make(folder, target, seconds):
    """The last line of the complaint, or nothing if Coq accepts it."""
    command = ["timeout", str(seconds), "make", "--silent", "-C", folder, target]
    result = subprocess.run(command, capture_output=True, text=True)
    return f"rejected: {result.stderr.strip()[-200:] or 'out of time'}" if result.returncode else ""


def attempt(folder, name, document, seconds):
    try:
        write_folder(folder, {name: coq_source(document)})
    except Unsupported as error:
        return f"refused: {error}"
    return make(folder, "all", seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("certificates", type=Path, help="a folder, which is searched for .json files")
    parser.add_argument("--seconds", type=int, default=300, help="of the clock, for Coq on one certificate")
    options = parser.parse_args()
    documents = {file: read(file) for file in sorted(options.certificates.rglob("*.json"))}
    documents = {file: document for file, document in documents.items() if verify(document)}
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, start = Path(scratch), cpu_time()
        write_folder(folder, {})
        for library in ("Logic", "Boxes"):
            if failure := make(folder, f"library/{library}.vo", 900):
                raise SystemExit(failure)
        print(f"the library: {cpu_time() - start:.1f} s", flush=True)
        for file, document in documents.items():
            start = cpu_time()
            failure = attempt(folder, module_name(file.stem, ()), document, options.seconds)
            seconds = cpu_time() - start
            times += [] if failure else [seconds]
            print(f"{file.stem:44}{seconds:7.1f}  {failure or 'accepted'}", flush=True)
    print(f"Coq accepts {len(times)} of {len(documents)} valid certificates")
    if times:
        print(f"to export and check one: median {statistics.median(times):.1f} s, longest {max(times):.1f} s")


if __name__ == "__main__":
    main()
