"""Join the checker's modules into `verifier.py`, the file that a sceptic copies. Run this to rewrite it."""

import ast
from pathlib import Path

from proofs_check import checker

TARGET = Path(__file__).with_name("verifier.py")
_HEADER = '''"""Check certificates. This file runs alone, on Python 3.11 and mpmath:

    python verifier.py CERTIFICATE.json ...

It is the modules of proofs_check/checker, joined by proofs_check.certificates.joining. Change those.
Formulas are parsed and never executed. The statement that is printed is the very text that was evaluated.
"""
'''
_FOOTER = 'if __name__ == "__main__":\n    sys.exit(main(sys.argv[1:]))\n'


def joined() -> str:
    imports: dict[str, set[str]] = {}
    sections = []
    for number, name in enumerate(checker.MODULES, 1):
        source = Path(checker.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
        tree = ast.parse(source)
        statements = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in statements:
            origin = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            imports.setdefault(origin, set()).update(alias.name for alias in node.names)
        title = [f"# {line}".rstrip() for line in f"{number}. {ast.get_docstring(tree)}".splitlines()]
        sections.append("\n".join(title + source.splitlines()[statements[-1].end_lineno :]))
    outside = sorted(origin for origin in imports if "proofs_check" not in origin)
    lines = [
        f"{origin}import {', '.join(sorted(imports[origin]))}"
        for origin in sorted(outside, key=lambda origin: "__future__" not in origin)
    ]
    return "\n\n\n".join([_HEADER + "\n" + "\n".join(lines), *sections, _FOOTER])


if __name__ == "__main__":
    TARGET.write_text(joined(), encoding="utf-8")
