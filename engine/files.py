"""Writing files so that nothing is lost, and naming what went wrong with one."""

import csv
import errno
import io
import os
import secrets
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import BinaryIO

from bayeslens.engine.errors import BayesLensError

PathLike = str | os.PathLike[str]
Writer = Callable[[BinaryIO], object]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LEFT_ALONE = " and was left alone"
# Doubling pauses, 2.5 s in all: longer than a scanner holds a new file, and short of seeming to hang.
_RETRY_SECONDS = [0.01 * 2**attempt for attempt in range(8)]

# The files that `refuse_existing` found absent, by real path, each with the advice for its refusal.
_must_be_new: ContextVar[dict[str, str] | None] = ContextVar("must_be_new", default=None)


@contextmanager
def explaining_os_errors(verb: str, path: PathLike) -> Iterator[None]:
    """Turn an OSError into "Cannot <verb> <path>: <cause>."."""
    try:
        yield
    except OSError as error:
        raise BayesLensError(
            f"Cannot {verb} {path}: {(error.strerror or str(error)).rstrip('.')}."
        ) from error


def require_distinct_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None] = (),
    *,
    pairs: Iterable[tuple[PathLike, PathLike]] = (),
) -> None:
    """Refuse, before any work, output files that would replace each other or a file that the job reads.

    `pairs` adds an (input, output) for each result that may take the place of the one file that it is made from.
    None stands for an option that was not given. Links and other spellings of one file are seen through.
    """
    pairs = list(pairs)
    read = {_identity(path) for path in inputs if path is not None}
    readers = Counter(_identity(source) for source, _ in pairs)
    written: set[Hashable] = set()
    planned = [*pairs, *((None, path) for path in outputs if path is not None)]
    folders = {folder for _, path in planned for folder in Path(os.path.realpath(path)).parents}
    for source, path in planned:
        file = _identity(path)
        in_place = source is not None and _identity(source) == file
        if file in read or readers[file] > in_place:
            raise BayesLensError(f"{path} is an input, and an output would replace it; choose another name.")
        if file in written or Path(os.path.realpath(path)) in folders:
            raise BayesLensError(f"Two outputs are named {path}; give each its own name.")
        written.add(file)


def new_folder_beside(source: Path | None, ending: str) -> Path:
    """A path that is free, such as "holiday-denoised" beside "holiday", or in the home folder if not there."""
    name = f"{source.name}-{ending}" if source and source.name else ending
    parent = Path.home()
    if source and source != parent and os.access(source.parent, os.W_OK):
        parent = source.parent
    paths = (parent / (name + f"-{number}" * (number > 1)) for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _identity(path: PathLike) -> Hashable:
    """Equal for two paths to one file. Of a file that is not there yet, only the name can tell."""
    real = Path(os.path.realpath(path))
    with suppress(OSError):
        if (status := real.stat()).st_ino:
            # Hard links under other names are other files here, since replacing one leaves the rest alone.
            return status.st_dev, status.st_ino, real.name.casefold()
    return str(real).casefold() if sys.platform in ("darwin", "win32") else str(real)


@contextmanager
def guarding_new_files() -> Iterator[None]:
    """Inside the block, `refuse_existing` holds until the file is written.

    Every command and every job of the window runs inside one.
    """
    token = _must_be_new.set({})
    try:
        yield
    finally:
        _must_be_new.reset(token)


def refuse_existing(path: Path, advice: str = _LEFT_ALONE) -> None:
    """Refuse `path` if it exists now or, inside `guarding_new_files`, when `write_atomically` comes to it."""
    with explaining_os_errors("write", path):
        if path.exists():
            raise BayesLensError(f"{path} exists{advice}.")
        if (guarded := _must_be_new.get()) is not None:
            guarded[os.path.realpath(path)] = advice


def write_atomically(path: PathLike, content: bytes | str | Writer, *, overwrite: bool = True) -> None:
    """Write the file in one step: after a crash or a full disk it holds the old content or the new.

    Without `overwrite` it must not exist, and of several programs that write it at once exactly one succeeds.
    Text is written as UTF-8. Content too large to hold twice is a function, which fills a seekable stream.
    """
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    write = data if callable(data) else lambda stream: stream.write(data)
    guarded = _must_be_new.get() or {}
    with explaining_os_errors("write", path):
        target = Path(os.path.realpath(path))
        overwrite = overwrite and str(target) not in guarded
        if overwrite and Path(path).exists() and not Path(path).is_file():
            write(buffer := io.BytesIO())  # A device or a pipe, such as /dev/stdout, must stay what it is.
            Path(path).write_bytes(buffer.getbuffer())
            return
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            _write_draft(draft, write, like=target)
            (_replace if overwrite else _create)(draft, target)
        except FileExistsError:
            raise BayesLensError(f"{path} exists{guarded.get(str(target), _LEFT_ALONE)}.") from None
        finally:
            with suppress(OSError):
                draft.unlink()
    guarded.pop(str(target), None)


def _write_draft(draft: Path, write: Writer, like: Path) -> None:
    with draft.open("x+b") as stream:
        with suppress(OSError):  # There is no old file, or the disk has no modes to set (CIFS, vfat).
            shutil.copymode(like, draft)
        write(stream)
        stream.flush()
        try:
            os.fsync(stream.fileno())
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network disks cannot be asked.
                raise


def _replace(draft: Path, target: Path) -> None:
    """Windows and its shares refuse this while a virus scanner, an indexer or a viewer has either file open."""
    for pause in _RETRY_SECONDS:
        try:
            draft.replace(target)
            return
        except OSError as error:
            if not isinstance(error, PermissionError) and error.errno != errno.EBUSY:
                raise
        time.sleep(pause)
    draft.replace(target)


def _create(draft: Path, target: Path) -> None:
    try:
        os.link(draft, target)
    except FileExistsError:
        raise
    except OSError:  # The disk has no hard links, so an empty file reserves the name.
        target.open("xb").close()
        try:
            _replace(draft, target)
        except OSError:
            target.unlink()
            raise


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
