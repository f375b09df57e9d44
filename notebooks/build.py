"""Run the text notebooks and store their outputs beside them, or write the student edition."""

import argparse
import copy
import shutil
from pathlib import Path

import jupytext
import nbformat

FOLDER = Path(__file__).parent
KERNEL = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
FOR_TEACHERS = "\n## For teachers"


def sources():
    return sorted(FOLDER.glob("[0-9][0-9]_*.py"))


def read(source):
    """The notebook without outputs, and without anything that changes from run to run."""
    notebook = jupytext.read(source)
    notebook.metadata = KERNEL
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", {"tags": ["solution"]} if is_solution(cell) else {}
    return notebook


def is_solution(cell):
    return "solution" in cell.metadata.get("tags", [])


def execute(notebook, folder=FOLDER):
    """Run the notebook in a fresh kernel, and return it with its outputs."""
    from nbclient import NotebookClient

    NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True).execute(cwd=folder)
    notebook.metadata = KERNEL
    for cell in notebook.cells:
        if cell.cell_type == "code":  # Warnings and progress bars name local paths and times.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def student_edition(notebook):
    """A copy without the solutions' words, and with a blank answer in place of each solution's code."""
    edition = copy.deepcopy(notebook)
    edition.cells = [cell for cell in edition.cells if cell.cell_type == "code" or not is_solution(cell)]
    for cell in filter(is_solution, edition.cells):
        cell.source, cell.metadata = "answer = ...", {}
    return edition


def write_student_edition(folder):
    """Refuses a folder that exists, since it may hold a student's work."""
    folder.mkdir(parents=True)
    for source in sources():
        nbformat.write(student_edition(read(source)), folder / f"{source.stem}.ipynb")
    shutil.copy(FOLDER / "answers.py", folder)
    index = (FOLDER / "README.md").read_text(encoding="utf-8")
    (folder / "README.md").write_text(index.partition(FOR_TEACHERS)[0], encoding="utf-8")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    task = parser.add_mutually_exclusive_group()
    task.add_argument("names", nargs="*", default=[], help="such as 01_exact_attention; by default all")
    task.add_argument("--exercises", type=Path, metavar="FOLDER", help="write the student edition there")
    options = parser.parse_args(arguments)
    if options.exercises:
        try:
            write_student_edition(options.exercises)
        except FileExistsError:
            parser.error(f"{options.exercises} exists and may hold someone's answers; move or delete it")
        print(f"wrote the student edition to {options.exercises}")
        return
    known = {source.stem: source for source in sources()}
    names = [Path(name).stem for name in options.names] or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no notebook {unknown[0]}; the notebooks are {', '.join(known)}")
    for name in names:
        nbformat.write(execute(read(known[name])), known[name].with_suffix(".ipynb"))
        print(f"wrote {name}.ipynb")


if __name__ == "__main__":
    main()
