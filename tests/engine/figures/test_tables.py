"""Tables, as LaTeX and a Markdown reader see them."""

import shutil
import subprocess

import pytest

from bayeslens.engine import BayesLensError
from bayeslens.engine.figures import TextTable, write_table

NAMES = ["[a]_b $x^2$ 50% #1 & {c}", r"*\input{x} <b>|~", "a--b `c` [d](e) **f**", "José σ Δ"]
TABLE = TextTable(
    ("Method", "σ = 25", "Δ, 95%"),
    [(name, "31.20", "-0.52 [−0.63, +0.41]") for name in NAMES],
    "Mean PSNR of my_set & more",
    bold={(1, 1)},
)


def test_latex_gets_no_command_from_a_name(tmp_path):
    write_table(tmp_path / "a.tex", TABLE)
    text = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert r"{}[a]\_b \$x\textasciicircum{}2\$ 50\% \#1 \& \{c\}" in text
    assert r"\input" not in text
    assert text.count(r"\textbf{31.20}") == 1


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="LaTeX is not installed"
)
def test_pdflatex_prints_the_table(tmp_path):
    write_table(tmp_path / "a.tex", TABLE)
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{a}\end{document}"
    (tmp_path / "page.tex").write_text(page)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, capture_output=True, check=True, input=b""
    )
    printed = subprocess.check_output(["pdftotext", "-layout", "page.pdf", "-"], cwd=tmp_path).decode()
    for words in ("50% #1 & {c}", r"*\input{x}", "<b>|", "a--b", "σ = 25", "−0.52 [−0.63, +0.41]"):
        assert words.replace(" ", "") in printed.replace(" ", "")


def test_a_markdown_reader_gets_every_cell_back(tmp_path):
    reader = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    write_table(tmp_path / "a.md", TABLE)
    cells = [
        token.children for token in reader.parse((tmp_path / "a.md").read_text("utf-8")) if token.children
    ]
    written = [*TABLE.header, *(cell for row in TABLE.rows for cell in row), TABLE.caption]
    assert ["".join(part.content for part in cell) for cell in cells] == written
    assert [part.type for cell in cells for part in cell if part.type != "text"] == [
        "strong_open",
        "strong_close",
    ]


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(BayesLensError, match=r"\.tex or \.md"):
        write_table(tmp_path / "a.docx", TABLE)
