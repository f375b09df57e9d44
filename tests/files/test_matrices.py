import contextlib
import io
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from exactattn.errors import InputError, LimitError
from exactattn.files import read_matrix, read_tokens, read_vector

EXPECTED = ((1, Fraction(1, 2), -3), (Fraction(1, 4), 0, 2))


@pytest.fixture
def file(tmp_path):
    def write(contents):
        (tmp_path / "data").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return tmp_path / "data"

    return write


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


LATEX = r"\begin{pmatrix}1&2\\3&4\end{pmatrix}"
LATEX_OPERATIONS = [(r"\frac{1}{2}", ""), ("A = -", ""), ("", "^T"), ("", LATEX), (r"$\det", "$"), ("", "x")]
FLOATS = np.array(EXPECTED, dtype=float)
SPELLINGS = {
    "csv": "1,1/2,-3\n0.25,0,2\n",
    "spaces after commas": "1, ½, −3\n.25, 0, +2",
    "quoted": '"1","1/2","-3"\n"0.25","0","2"\n',
    "quoted decimal commas": '1,"0,5",-3\n"0,25",0,2\n',
    "tabs": "1\t0.5\t-3\n0.25\t0\t2\n",
    "tabs and spaces": "1 0.5\t-3\n0.25\t\t0 2\n",
    "aligned": "   1  1/2  -3\n 1/4    0   2\n",
    "spaced fractions": "1  1 / 2  -3\n1 / 4  0  2\n",
    "spaced decimal commas": "1 0,5 -3\n0,25 0 2\n",
    "full width": "１,０．５,－３\n0.25,0,2\n",
    "fenced": "```csv\n1,0.5,-3\n0.25,0,2\n```\n",
    "tokens as labels": 'token,a,b,c\nthe,1,0.5,-3\n"2",0.25,0,2\n',
    "old Mac": "1,0.5,-3\r0.25,0,2\r",
    "spreadsheet": "\ufeffTokens, run 3;;;\r\n;;;\r\n;a;b;c\r\nx;1;0,5;-3\r\n;;;\r\ny;0,25;0;2\r\n;;;\r\n",
    "declared delimiter": "sep=;\n1;0,5;-3\n0,25;0;2\n",
    "margins": ",,,,\n,1,0.5,-3,\n,0.25,0,2,\n",
    "unicode text": "größe\tb\tc\r\n1\t0,5\t-3\r\n0,25\t0\t2\r\n".encode("utf-16"),
    "windows header": "größe,b,c\n1,0.5,-3\n0.25,0,2\n".encode("cp1252"),
    "header over two lines": '"first\nentry",b,c\n1,0.5,-3\n0.25,0,2\n',
    "dated title and a note": "Report\nExported,2024-01-02\n\na,b,c\n1,0.5,-3\n0.25,0,2\n\nSource: our run\n",
    "title over spaces": "Tokens for run 3\n\n1 0.5 -3\n0.25 0 2\n",
    "notes column": "a,b,c,note\n1,0.5,-3,first\n0.25,0,2,\n",
    "protected from dates": '1,="1/2",-3\n\'1/4,0,2\n',
    "percent": "100%,50%,-3\n25 %,0,2\n",
    "pandas": ",0,1,2\n0,1.0,0.5,-3.0\n1,0.25,0.0,2.0\n",
    "printed pandas": "      0    1    2\n0  1.00  0.5 -3.0\n1  0.25  0.0  2.0\n",
    "named index": "id,a,b,c\n1,1,0.5,-3\n2,0.25,0,2\n",
    "R": '"V1" "V2" "V3"\n"1" 1 0.5 -3\n"2" 0.25 0 2\n',
    "savetxt": saved(lambda stream: np.savetxt(stream, FLOATS, header="a b c")),
    "comments": "% tokens\n1 0.5 -3  # first\n0.25 0 2\n",
    "markdown": "| a | b | c |\n|---|--:|:-:|\n| 1 | 1/2 | -3 |\n| 1/4 | 0 | 2 |\n",
    "latex": r"$\begin{pmatrix} 1 & \frac{1}{2} & -3 \\ \tfrac{1}{4} & 0 & 2 \end{pmatrix}$",
    "json": '[[1, "1/2", -3], [0.25, 0, 2]]',
    "json object": '{"tokens": [[1, "1/2", -3], [0.25, 0, 2]], "note": "x"}',
    "json records": '[{"a": 1, "b": 0.5, "c": -3}, {"c": 2, "a": 0.25, "b": 0}]',
    "json lines": "[1, 0.5, -3]\n[0.25, 0, 2]\n",
    "python": "X = [[1, 1/2, -3],\n     ['1/4', 0, 2],\n]",
    "tuples": "((1, Fraction(1, 2), -3), (Fraction(1, 4), 0, 2))",
    "printed array": str(FLOATS),
    "array repr": repr(FLOATS.astype(np.float32)),
    "sympy": "Matrix([[1, 1/2, -3], [1/4, 0, 2]])",
    "mathematica": "{{1, 1/2, -3}, {1/4, 0, 2}}",
    "torch": "tensor([[ 1.00,  0.50, -3.00],\n        [ 0.25,  0.00,  2.00]], grad_fn=<MmBackward0>)",
    "parameter": "Parameter containing:\ntensor([[1., .5, -3.], [.25, 0., 2.]], requires_grad=True)",
    "wrapped rows": "[[ 1.    0.5\n  -3.  ]\n [ 0.25  0.\n   2.  ]]",
    "matlab on two lines": "A = [1 1/2 -3\n     1/4 0 2]",
    "matlab's printing": "A =\n\n    1.0000    0.5000   -3.0000\n    0.2500         0    2.0000\n",
    "octave": "# name: A\n# type: matrix\n# rows: 2\n# columns: 3\n 1 0.5 -3\n 0.25 0 2\n",
    "latex in a sentence": r"Example 2: let $W_1 = \begin{bmatrix} 1&0.5&-3 \\ 0.25&0&2 \end{bmatrix}$.",
    "latex array": r"\[ \left( \begin{array}{ccc} 1 & 0.5 & -3 \\ 0.25 & 0 & 2 \end{array} \right) \]",
    "R, rows picked": '"V1" "V2" "V3"\n"7" 1 0.5 -3\n"3" 0.25 0 2\n',
    "pandas, saved twice": ",Unnamed: 0,a,b,c\n0,0,1,0.5,-3\n1,1,0.25,0,2\n",
    "rows commented out": "# 9,9,9\n1,0.5,-3\n#9,9,9\n%9,9,9\n0.25,0,2\n",
    "sizes in a comment": "# 2 3\n1 0.5 -3\n0.25 0 2\n",
    "a quotation mark as a label": '" 1 0.5 -3\nthe 0.25 0 2\n',
    "matlab": "A = [1 1/2 -3; 1/4 0 2];",
    "matlab without brackets": "1 1/2 -3; 1/4 0 2",
    "npy": saved(np.save, FLOATS),
    "npy, big-endian halves by column": saved(np.save, np.asfortranarray(FLOATS.astype(">f2"))),
    "npy, batch of one": saved(np.save, FLOATS[None]),
    "npy of text": saved(np.save, np.array(EXPECTED).astype(str)),
    "npz": saved(np.savez_compressed, FLOATS),
    "npz with others": saved(np.savez, X=FLOATS, mask=np.ones(2)),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_matrix(file, name):
    assert read_matrix(file(SPELLINGS[name])) == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1.234,5;2\n3;4\n", {}, [["2469/2", 2], [3, 4]]),
        ('"1,234.5",2\n', {}, [["2469/2", 2]]),
        ("1\u202f234,5\t2\n", {}, [["2469/2", 2]]),
        ("1.234,2\n", {}, [["1.234", 2]]),
        ("1,234;2\n3;4\n", {"decimal": ","}, [["1.234", 2], [3, 4]]),
        ("1,234;2\n3;4\n", {"decimal": "."}, [[1234, 2], [3, 4]]),
        ("1,2;3,4", {"decimal": "."}, [[1, 2], [3, 4]]),
        ("1,2;3,4", {"decimal": ","}, [["1.2", "3.4"]]),
        ("1,05\n2,5\n", {"decimal": ","}, [["1.05"], ["2.5"]]),
        ("0,1\n1,0\n", {}, [[0, 1], [1, 0]]),
        ("0,1\n0.5,1.5\n2.5,3.5\n", {"header": True}, [["1/2", "3/2"], ["5/2", "7/2"]]),
        ("0,1\n0.5,1.5\n2.5,3.5\n", {"header": False}, [[0, 1], ["1/2", "3/2"], ["5/2", "7/2"]]),
        ("7,1\nthe,2\n", {"labels": True}, [[1], [2]]),
        ("answer\n3\n1/2\n", {}, [[3], ["1/2"]]),
        (",a\n0,7\n1,8\n", {}, [[7], [8]]),
        ("Title,\n0,7\n1,8\n", {}, [[0, 7], [1, 8]]),
        ('"x"\n"1" 0.5\n"2" 0.25\n', {}, [["1/2"], ["1/4"]]),
        ("     x\n0  0.5\n1  2.0\n", {}, [["1/2"], [2]]),
        ("x y\n7 1 5\n3 2 4\n", {"labels": True}, [[1, 5], [2, 4]]),
        ("My tokens\n1 2 3\n2 5 6\n", {"labels": False}, [[1, 2, 3], [2, 5, 6]]),
        ("logit\n0,5\n-0,25\n", {"decimal": ","}, [["1/2"], ["-1/4"]]),
        ("logit\n3,5\n7,25\n", {"decimal": "."}, [[3, 5], [7, 25]]),
        ("1\u00a0234,5\n2\u00a0000,5\n", {}, [["1234.5"], ["2000.5"]]),
        ("0\n0.5\n", {"header": True}, [["1/2"]]),
        (",10,20\na,1,2\n", {"header": True}, [[1, 2]]),
        ('"#cat",1,2\ndog,3,4\n', {}, [[1, 2], [3, 4]]),
        ("array([1., 2.,\n       3., 4.])", {}, [[1, 2, 3, 4]]),
        ('[{"id": 7, "x": 1}]', {"labels": True}, [[1]]),
        ('Run\n""\nanswer\n3\n', {}, [[3]]),
        ("a,1\nb,2\n", {}, [[1], [2]]),
    ],
)
def test_marks_and_options(file, text, options, expected):
    assert read_matrix(file(text), **options) == tuple(tuple(map(Fraction, row)) for row in expected)


def test_a_number_longer_than_the_csv_modules_limit(file):
    assert read_matrix(file("1,1" + "0" * 140_000)) == ((1, 10**140_000),)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("1,02-Jan\n3,4\n", "line 1, column 2 is the date '02-Jan'; a spreadsheet"),
        ("Jan-02,1\nMar-04,2\n", "line 1, column 1 is the date"),
        ("01.02.2024;1\n3;4\n", "is the date"),
        ("1/2/2024,3/4/2024\n1,2\n", "is the date"),
        ("nan,nan\n1,2\n", "not a finite number"),
        ("#DIV/0!,1\n#N/A,2\n", "line 1, column 1"),
        ("pi,1\nsqrt(2),2\n", "line 1, column 1"),
        ("=1/2,1\n", "formula"),
        ("1,2\n3,1 1/2\n", "mixed number"),
        ("x,2\n3,4\n", "line 1, column 1 is 'x'"),
        ("1,2\nx,y\n3,4\n", "line 2, column 1 is 'x'"),
        ("p,q,a,b\nu,v,1,2\np,q,a,b\nu,v,3,4\n", "line 3, column 3 is 'a'"),
        ("1,2\n3,4\nx,y\n", "line 3, column 1 is 'x'"),
        ("1,2,3\n4,5\n", "line 2 has 2 of the 3 entries"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1 has 2 of the 3 entries"),
        ("1,,3\n4,5,6\n", "line 1, column 2 is empty"),
        (",1,2\n3,4,5\n", "line 1, column 1 is empty"),
        ("1,234;2\n3;4\n", "'1,234', whose mark may be .*--decimal"),
        ("1.234;2\n3;4\n", "'1.234', whose mark may be"),
        ("0,5;2\n0.5;4\n", "mixed"),
        ("1,2;3,4", "commas may be decimal marks"),
        ("1,05\n2,5\n", "may be one number"),
        ("0,1\n0.5,1.5\n2.5,3.5\n", "--header"),
        ("id,x\n17,1\n4,2\n", "--labels"),
        ("a,1,2\nb,3,4\nTotal,4,6\n", "labelled 'Total'"),
        ("–1,2\n–3,4\n".encode("cp1252"), "not UTF-8"),
        ("about 1\n2\n3\n", "'about 1', which may be .*--header"),
        ("a,b\nc,d\n", "no numbers"),
        ("1;2\n#NV;2\n3;4\n", "line 2 starts with '#NV'"),
        ("1;2\n#¡VALOR!;2\n3;4\n", "line 2, column 1"),
        ("#Н/Д\n1\n2\n", "line 1"),
        ("the,1,2\n#cat,3,4\n", "line 2 starts with '#cat'.*in quotes"),
        ("the 1 2\n% 3 4\n", "line 2 starts with '%'"),
        ("cat,oops,2\n\ndog,1,2\n", "line 1 starts with 'cat'"),
        ("dog,1,2\n\ncat,oops,2\n", "line 3 starts with 'cat'"),
        ("query,answer\nfirst,\nsecond,0.5\n", "line 2, column 2 is empty"),
        ("first,\nsecond,0.5\n", "line 1, column 2 is empty"),
        ('""\n0.5\n', "line 1 is an empty cell"),
        ("0\n0.5\n", "line 1 may be .*--header"),
        (",10,20\na,1,2\nb,3,4\n", "line 1 may be .*--header"),
        ("word,1,2\ncat,5,6\n", "line 1 may be .*--header"),
        ("0,0.5\n1,0.25\n2,2.0\n", "may only count the rows.*--labels"),
        (",b,c\n0.5,1,2\n", "line 2, column 1 .*--labels"),
        ("x y\n7 1 5\n3 2 4\n", "line 1 has one name too few.*--labels"),
        ("My tokens\n1 2 3\n2 5 6\n", "line 1 has one name too few"),
        ('[{"id": 7, "x": 1}]', "--labels"),
        ("¥5,1\n¥6,2\n", "line 1, column 1"),
        ("logit\n3,5\n7,25\n", "line 1 names too few columns.*--decimal"),
        ("x,y\n3,5,1,25\n", "line 1 names too few columns"),
        ("word,logit\ncat,3,5\n", "line 1 names too few columns"),
        ("1,5\n-0,25\n", "line 2 has '-0,25'"),
        ("1 000\n2 500\n", "line 1 has '1 000'"),
        (str(np.arange(1000, 1028)), "line 1 may be a row or part of a wrapped list"),
        ("[1/2, 2,\n 3, 4]", "wrapped"),
        ("  Columns 1 through 2\n\n 1 2\n\n  Columns 3 through 4\n\n 3 4\n", "line 1 .* own format"),
        ("   1.0e+03 *\n\n 1 2\n 3 4\n", "line 1"),
        ("[1] 1 2\n[3] 3 4\n", "line 1"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 1\n1 1 0.5\n", "line 1 .* own format"),
        ("# name: A\n# type: diagonal matrix\n5\n6\n", "line 2 .* own format"),
        ("# name: A\n# type: double_range\n0 4 2\n", "own format"),
        ("# name: A\n# type: matrix\n1 2\n\n# name: B\n# type: matrix\n3 4\n", "own format"),
        *((before + LATEX + after, "beside the matrix") for before, after in LATEX_OPERATIONS),
        (LATEX.replace("pmatrix", "vmatrix"), "beside the matrix"),
        (LATEX.replace("1", "a").replace("3", "b"), "'a', not a number"),
        ("\\begin{pmatrix}\n" * 5000, "never closed"),
        ("np.transpose([[1, 2], [3, 4]])", "'np.transpose' beside the matrix"),
        ("A = diag([1 2 3]);", "'diag' beside"),
        ("A = -[1 2; 3 4]", "'-' beside"),
        ("2 * [1 2; 3 4]", "beside"),
        ("[1 2; 3 4]'", "beside"),
        ("np.array([[1, 2], [3, 4]]).T", "'.T' beside"),
        ("np.array([[0.5]], dtype=int)", "'dtype' beside"),
        ("[[1, 2]] @ [[3], [4]]", "'@'"),
        ("[[1, 2]]\n[[3, 4]]", "one matrix"),
        ("[[a, 1], [b, 2]]", "'a', not a number"),
        ('1,"2\n3,4\n', "does not close it"),
        ("[[1, 2], [3]]", "ragged"),
        ("[[1, 1/2], [3, 4]", "never closed"),
        ("[[1, 1/2], 3, 4]", "different depths"),
        ("[[[1/2]], [[3]]]", "one matrix"),
        (str(np.zeros((50, 50))), "shortened for printing"),
        ('{"P": [[1]], "Q": [[2]]}', "to pick a matrix"),
        ('{"heads": [{"W": [[1]], "v": [1]}]}', "swapped"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
        (saved(np.save, np.array([[Fraction(1, 2)]])), "pickled"),
        (saved(np.save, np.array([[1j]])), "complex"),
        (saved(np.save, np.array([[1, np.inf]])), r"\[0\]\[1\] is inf"),
        (saved(np.save, np.zeros((2, 2, 2))), r"shape \(2, 2, 2\)"),
        (saved(np.save, np.zeros((0, 2))), "empty"),
        (saved(np.save, FLOATS)[:-1], "cut off"),
        (saved(np.savez, FLOATS)[:-30], "damaged"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_doubtful_file_is_refused_with_its_cause(file, contents, cause):
    with pytest.raises(InputError, match=f"data: .*(?:{cause})"):
        read_matrix(file(contents))


def test_an_array_header_cannot_ask_for_all_the_memory(file):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
    with pytest.raises(LimitError):
        read_matrix(file(saved(np.lib.format.write_array_header_1_0, header)))


def test_one_array_of_several_is_picked_by_name(tmp_path):
    np.savez(tmp_path / "many.npz", P=FLOATS, Q=np.float32([[0.1]]))
    assert read_matrix(f"{tmp_path}/many.npz:Q") == ((Fraction(13421773, 2**27),),)


def test_the_matrix_of_a_stored_model():
    assert read_matrix(Path(__file__).parent / "format1/softmax.json")[2] == (-3, 1)


def test_what_is_read_computes_as_an_array(file):
    path = file("1,2")
    assert 2 * read_vector(path) == (2, 4)
    assert 2 * read_matrix(path) == 2 * read_tokens(path, 2) == ((2, 4),)


def test_vectors_and_tokens(file):
    assert read_vector(file("1,2,3")) == read_vector(file("1\n2\n3")) == (1, 2, 3)
    assert read_tokens(file("[1, 2]"), 2) == ((1, 2),)
    assert read_tokens(file("[1, 2]"), 1) == ((1,), (2,))
    with pytest.raises(InputError, match="transpose"):
        read_tokens(file("1,2,3\n4,5,6"), 2)
    with pytest.raises(InputError, match="one row or one column"):
        read_vector(file("1,2\n3,4"))


tables = st.integers(1, 4).flatmap(
    lambda width: st.lists(
        st.lists(st.fractions(-2000, 2000, max_denominator=4), min_size=width, max_size=width),
        min_size=1,
        max_size=4,
    )
)


@settings(max_examples=300)
@given(tables, st.sampled_from([",", ", ", ";", "\t", " ", " | "]), st.booleans(), st.booleans())
@example([[1], [0]], ",", False, False)
def test_a_clean_table_is_never_misread(tmp_path_factory, rows, delimiter, named, labelled):
    lines = [[f"t{i}"] * labelled + [str(x) for x in row] for i, row in enumerate(rows)]
    lines = [[f"x{j}" for j in range(len(lines[0]))]] * named + lines
    path = tmp_path_factory.getbasetemp() / "clean.txt"
    path.write_text("\n".join(map(delimiter.join, lines)))
    assert read_matrix(path) == tuple(map(tuple, rows))


@settings(max_examples=400)
@given(st.text('01,.;/ \t\n"[](){}-e#x|=%\\&:', max_size=16))
def test_any_text_gives_a_matrix_or_our_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text)
    with contextlib.suppress(InputError):
        rows = read_matrix(path)
        assert rows[0] and all(len(row) == len(rows[0]) for row in rows)


@pytest.mark.parametrize("label", ["##ing", "##1", "%", "//", "#", "###"])
@pytest.mark.parametrize("mark", ",;\t")
def test_a_tokenizers_label_does_not_make_its_row_a_comment(file, label, mark):
    text = f"## Tokens\n# 7,8\n[CLS],1,2\n{label},-3,4\n# cat,9,9\n[SEP],5,6\n".replace(",", mark)
    assert read_matrix(file(text), labels=True) == ((1, 2), (-3, 4), (5, 6))


def test_word_pieces_between_spaces(file):
    assert read_matrix(file("play 1 2\n##ing 3 4\n")) == ((1, 2), (3, 4))


def test_a_number_among_labels_asks_for_the_option(file):
    path = file("the,1,2\n42,3,4\ncats,5,6\n")
    with pytest.raises(InputError, match="pass --labels"):
        read_matrix(path)
    assert read_matrix(path, labels=True) == ((1, 2), (3, 4), (5, 6))


@settings(max_examples=300)
@given(
    tables,
    st.sampled_from(",;\t "),
    st.sampled_from(["#NV", "#DIV/0!", "#n/a", "x", "¥3", "1..2"]),
    st.data(),
)
def test_one_damaged_entry_never_costs_a_row_or_a_column(tmp_path_factory, rows, delimiter, damage, data):
    lines = [[str(x) for x in (*row, 7)] for row in (*rows, rows[0])]
    lines[data.draw(st.integers(0, len(rows)))][data.draw(st.integers(0, len(rows[0])))] = damage
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_text("\n".join(map(delimiter.join, lines)), encoding="utf-8")
    with pytest.raises(InputError, match=r"line \d"):
        read_matrix(path)
