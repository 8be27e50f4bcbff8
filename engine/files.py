"""Writing files so that nothing is lost, and naming what went wrong with one."""

import csv
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bayeslens.engine.errors import BayesLensError

PathLike = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def explaining_os_errors(verb: str, path: PathLike) -> Iterator[None]:
    """Turn an OSError into "Cannot <verb> <path>: <cause>."."""
    try:
        yield
    except OSError as error:
        raise BayesLensError(
            f"Cannot {verb} {path}: {(error.strerror or str(error)).rstrip('.')}."
        ) from error


def refuse_existing(path: Path, advice: str = " and was left alone") -> None:
    with explaining_os_errors("write", path):
        if path.exists():
            raise BayesLensError(f"{path} exists{advice}.")


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace the file in one step: after a crash or a full disk it holds the old content or the new."""
    with explaining_os_errors("write", path):
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as stream:
                stream.write(
                    content.encode(errors="surrogateescape") if isinstance(content, str) else content
                )
                stream.flush()
                os.fsync(stream.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def spreadsheet_text(text: str) -> str:
    """Guard text that a spreadsheet would run as a formula. `plain_text` undoes it."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def plain_text(cell: str) -> str:
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table. Pass numbers as numbers: every `str` is guarded as text, and None is an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in (header, *rows)
    )
    text = buffer.getvalue()
    # Excel reads UTF-8 only after a byte-order mark; scripts prefer none.
    return text if text.isascii() else f"\ufeff{text}"


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_atomically(path, csv_text(header, rows))
