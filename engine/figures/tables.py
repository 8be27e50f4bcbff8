"""Tables for a paper or a README, in which every user's text stays text."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, write_atomically

TABLE_FORMATS = {".tex": "LaTeX", ".md": "Markdown"}

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATHS = dict(zip("αβγδεζηθικλμνξοπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True))
_MATHS |= {"±": "pm", "×": "times", "·": "cdot", "≈": "approx", "≤": "leq", "≥": "geq", "∞": "infty"}
# What pdfLaTeX would obey, refuse or print as another character, with the fonts that it has by default.
_LATEX = str.maketrans(
    {character: rf"$\{name}$" for character, name in _MATHS.items()}
    | {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
    }
    | {'"': r"\texttt{\char34}", "−": "$-$", "–": "--", "—": "---", "ο": "o"}
)
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_MINUS = re.compile(r"(?<![^\s\[(])-(?=\d)")
# A bracket alone, as in a confidence interval, starts no link.
_MARKDOWN = re.compile(r"[\\`*_<>|$&~#@]|\[(?=\^|\[|.*\][(\[:])|(?<=\w):(?=//|\w+:)")


@dataclass(frozen=True)
class TextTable:
    """Plain text. The first column names the rows, and the others hold numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    #: The (row, column) of each cell to stress.
    bold: Collection[tuple[int, int]] = ()


def require_table_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in TABLE_FORMATS:
        raise BayesLensError(f"Cannot write {path}: a table's name must end in {' or '.join(TABLE_FORMATS)}.")


def write_table(path: PathLike, table: TextTable) -> None:
    """Write the format that the suffix names."""
    require_table_name(path)
    write_atomically(path, (latex_table if Path(path).suffix.lower() == ".tex" else markdown_table)(table))


def latex_table(table: TextTable) -> str:
    header, *rows = (" & ".join(line) + r" \\" for line in _cells(table, _latex_text, r"\textbf{{{}}}"))
    for at, row in enumerate(table.rows[1:], 1):
        if row[0] == table.rows[0][0]:  # The names start again, as for another noise level.
            rows[at - 1] += r" \addlinespace"
    caption = [rf"  \caption{{{_latex_text(table.caption)}}}"] if table.caption else []
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"  \centering\small\setlength{\tabcolsep}{4pt}",
        *caption,
        rf"  \begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(f"    {line}" for line in (r"\toprule", header, r"\midrule", *rows, r"\bottomrule")),
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown_table(table: TextTable) -> str:
    header, *rows = _cells(table, _markdown_text, "**{}**")
    dashes = ["-" * (len(cell) - 1) for cell in header]
    rule = [f":{dashes[0]}", *(f"{each}:" for each in dashes[1:])]
    lines = [f"| {' | '.join(line)} |" for line in (header, rule, *rows)]
    return "\n".join(lines + ["", _markdown_text(table.caption)] * bool(table.caption)) + "\n"


def one_line(text: str) -> str:
    """Without line breaks, and with U+FFFD for control characters and for a file name's undecodable bytes."""
    joined = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", joined)


def _cells(table: TextTable, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows, padded so that the source is a readable table too."""
    lines = [
        [
            bold.format(escape(cell)) if cell and (row, at) in table.bold else escape(cell)
            for at, cell in enumerate(line)
        ]
        for row, line in enumerate((table.header, *table.rows), -1)
    ]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    return [
        [cell.rjust(widths[at]) if at else cell.ljust(widths[at]) for at, cell in enumerate(line)]
        for line in lines
    ]


def _latex_text(text: str) -> str:
    plain = _MINUS.sub("−", one_line(text).replace("\ufffd", "?"))
    escaped = "{}".join(part.translate(_LATEX) for part in _LIGATURE.split(plain)).replace("$$", "${}$")
    return (
        "{}" * escaped.startswith(("[", "*", "(")) + escaped
    )  # The line before would take it as its argument.


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))
