"""The reports: the page in a real browser, and the appendix through pdflatex."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from proofs_check.cli import run
from proofs_check.export.html import typeset

CLAIMS = r'''
from proofs_check import claim, spaces
from proofs_check.claims import certificate, entry

@entry("halves", source="<i>Book</i> & co", formula=r"\frac{x}{2} + \frac{x}{2} = x", expected="proved")
@claim(x=spaces.symbol())
def halves(x):
    """For <b>all</b> x < 1, <img src="x.png"> too."""
    return x / 2 + x / 2 == x

@entry("tags", source="ours", formula=r"\text{<b>bold</b>}" + " + n" * 80, neighbour_of="halves",
       certificate=lambda text: certificate("1 < 2"))
@claim(text=spaces.choice(["</pre><b>" + "long" * 60]))
def tags(text):
    """A witness is text."""
    return False
'''

# The report allows no script of its own, so a page around it takes the measurements, at a phone's width.
HARNESS = """<iframe src="report.html" width="360" height="600" onload="measure(this.contentWindow)"></iframe>
<pre id="out"></pre><script>
function measure(view) {
  const page = view.document, all = selector => [...page.querySelectorAll(selector)];
  const [top, bottom] = [...page.querySelector("mfrac").children].map(part => part.getBoundingClientRect());
  out.textContent = JSON.stringify({
    stacked: top.height > 0 && top.bottom <= bottom.top,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    foreign: all("b, i, img, script, link").length,
    requests: view.performance.getEntriesByType("resource").length,
    brokenLinks: all("a").filter(link => !page.querySelector(link.getAttribute("href"))).length,
    verdicts: all("article .verdict").map(verdict => verdict.textContent),
    colours: new Set(all("article .verdict").map(verdict => view.getComputedStyle(verdict).color)).size,
    statement: page.querySelector("article .words").textContent,
  });
}
</script>"""


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "marked_up.py").write_text(CLAIMS)
    options = ["--report", str(tmp_path / "report.html"), "--certificates", str(tmp_path)]
    assert run(["run", str(tmp_path / "marked_up.py"), *options]) == 0
    return tmp_path / "report.html"


def test_the_page_is_self_contained_and_keeps_text_as_text(report):
    page = report.read_text()
    assert not re.search(r"<(b|i|img|script|link)\b|https?:|url\(", page)
    assert "&lt;i&gt;Book&lt;/i&gt; &amp; co" in page and "then 1 &lt; 2" in page


def test_latex_brings_no_link_or_style_and_bad_latex_stays_text():
    assert not re.search("href|style", typeset(r"\href{page.html}{x} \style{color:red}{y}"))
    assert "<code>\\left( &lt;b&gt;</code>" in typeset(r"\left( <b>")


def test_arrows_are_set_as_operators():
    assert re.findall("<mo>(.)</mo>", typeset(r"a \iff b \implies c")) == ["⟺", "⟹"]


def test_in_a_browser(report):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    harness = report.with_name("harness.html")
    harness.write_text(HARNESS)
    flags = (
        "headless no-sandbox disable-gpu disable-background-networking allow-file-access-from-files dump-dom"
    )
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={report.parent}/profile"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", harness.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    assert json.loads(html.unescape(re.search(r'<pre id="out">(.*?)</pre>', dom)[1])) == {
        "stacked": True,
        "overflow": 0,
        "foreign": 0,
        "requests": 0,
        "brokenLinks": 0,
        "verdicts": ["proved", "refuted"],
        "colours": 2,
        "statement": 'For <b>all</b> x < 1, <img src="x.png"> too.',
    }


HOSTILE = r"""
from fractions import Fraction
import exactattn as ea
from proofs_check import claim, spaces

WORDS = "] 100% $x$ & #1 _a^b ~ {} \\input{gone} \\end{document} ^^5c <é ≤ 猫 😀> \x00\x7f " + "long" * 60

def hostile(α_β, a_1_b):
    return α_β * a_1_b < 1
hostile.__doc__ = WORDS
globals()[WORDS] = claim(α_β=spaces.integers(0, 2), a_1_b=spaces.integers(0, 2))(hostile)

@claim(text=spaces.choice([WORDS]))
def witness_of_text(text):
    return text == ""

@claim(n=spaces.integers(0, 1))
def raises(n):
    raise ValueError(WORDS)

@claim(z=spaces.vectors(40, spaces.interval(1, 2)))
def wide(z):
    return ea.sqrt(sum(k * x for k, x in enumerate(z))) / sum(z) < Fraction(3**400, 7**400)

@claim(A=spaces.matrices(2, 45, spaces.choice([Fraction(-1, 7)])))
def wide_witness(A):
    return A[0][0] > 0

@claim(p=spaces.simplex("n", positive=True), q=spaces.simplex("n", positive=True))
def gibbs(p, q):
    return (p * ea.log(p / q)).sum() >= 0
"""


def test_the_appendix_compiles_and_stays_on_the_page(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "hostile.py").write_text(HOSTILE, encoding="utf-8")
    assert run(["run", str(tmp_path / "hostile.py"), "--report", str(tmp_path / "appendix.tex")]) == 2
    source = (tmp_path / "appendix.tex").read_text(encoding="ascii")
    assert re.findall(r"\\begin\{(\w+claim|proof)\}", source) == [
        *["falseclaim", "falseclaim", "openclaim", "falseclaim", "falseclaim"],
        *["provedclaim", "proof"],
    ]
    assert r"\input" not in source and source.count(r"\end{document}") == 1
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "appendix.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120
    )
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
