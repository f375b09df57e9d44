import builtins
import re
import runpy
import symtable
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell

FOLDER = Path(__file__).parents[2] / "notebooks"
build, answers = (SimpleNamespace(**runpy.run_path(str(FOLDER / x))) for x in ("build.py", "answers.py"))
each_notebook = pytest.mark.parametrize("source", build.sources(), ids=lambda path: path.stem)


def shipped(source):
    return nbformat.read(source.with_suffix(".ipynb"), as_version=4)


def cells(notebook):
    return [(cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]


def pictures(notebook):
    return sum(
        "image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    )


def checks(cells):
    return [cell for cell in cells if cell.cell_type == "code" and "check_answer(" in cell.source]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs).strip()


def start_of_exercises(notebook):
    return next(k for k, cell in enumerate(notebook.cells) if cell.source.startswith("## Exercises"))


def global_names(scope):
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return own.union(*map(global_names, scope.get_children()))


@pytest.fixture(scope="module")
def student_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course") / "exercises"
    build.main(["--exercises", str(folder)])
    return folder


@each_notebook
def test_the_shipped_notebook_is_its_source_with_outputs(source):
    notebook = shipped(source)
    assert cells(notebook) == cells(build.read(source)), f"run: python notebooks/build.py {source.stem}"
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert {printed(cell) for cell in checks(notebook.cells)} == {answers.RIGHT}


@each_notebook
def test_both_editions_run_from_a_fresh_kernel(source, student_folder):
    """The editions share the lesson, so one kernel runs it and then the blank, wrong and solved exercises."""
    notebook = nbformat.read(student_folder / f"{source.stem}.ipynb", as_version=4)
    full = build.read(source)
    start = start_of_exercises(full)
    assert cells(notebook)[:start] == cells(full)[:start]
    blank, solved = checks(notebook.cells), full.cells[start:]
    wrong = [new_code_cell(f"answer = -12345\n{cell.source}") for cell in blank]
    for cell in solved:
        cell.id = f"solved-{cell.id}"
    notebook.cells += wrong + solved

    build.execute(notebook, student_folder)
    assert pictures(notebook) == pictures(shipped(source)) > 0
    assert {printed(cell) for cell in blank} == {answers.BLANK}
    assert all(printed(cell).startswith(answers.WRONG) for cell in wrong)
    assert {printed(cell) for cell in checks(solved)} == {answers.RIGHT}


@each_notebook
def test_each_exercise_has_a_solution_in_words_that_students_do_not_get(source, student_folder):
    full = build.read(source)
    student = nbformat.read(student_folder / f"{source.stem}.ipynb", as_version=4)
    words = [cell.source for cell in full.cells if build.is_solution(cell) and cell.cell_type == "markdown"]
    given = "\n".join(cell.source for cell in student.cells)
    assert given.count("### Exercise ") == given.count("answer = ...") == len(checks(student.cells))
    assert len(checks(student.cells)) == len(words) >= 3
    assert all(len(solution.split()) >= 20 for solution in words)
    assert "Solution" not in given and given.count("answer =") == len(words)


@each_notebook
def test_a_check_uses_no_name_that_only_a_solution_defines(source):
    student = build.student_edition(build.read(source))
    code = "\n".join(cell.source for cell in student.cells if cell.cell_type == "code")
    module = symtable.symtable(code, source.name, "exec")
    defined = {x.get_name() for x in module.get_symbols() if x.is_assigned() or x.is_imported()}
    assert global_names(module) - defined - set(dir(builtins)) == set()


def test_the_index_lists_every_notebook_in_both_editions(student_folder):
    for folder in (FOLDER, student_folder):
        linked = re.findall(r"\]\((\w+)\.ipynb\)", (folder / "README.md").read_text(encoding="utf-8"))
        assert linked == [source.stem for source in build.sources()]


def test_a_students_work_is_never_overwritten(tmp_path, capsys):
    work = tmp_path / "01_exact_attention.ipynb"
    work.write_text("my answers")
    with pytest.raises(SystemExit):
        build.main(["--exercises", str(tmp_path)])
    assert work.read_text() == "my answers" and "move or delete" in capsys.readouterr().err


def test_an_unknown_notebook_is_named(capsys):
    with pytest.raises(SystemExit):
        build.main(["99_missing"])
    assert "no notebook 99_missing" in capsys.readouterr().err
