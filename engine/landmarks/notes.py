"""Notes: sentences that tell the user what was left out, changed or found amiss."""

from collections.abc import Iterable
from pathlib import Path

_FILES_SHOWN = 3


class FailureNote(str):
    """The note about a whole file that could not be read, after which a command reports failure."""


class FileNote(str):
    """A remark on one file. `summarised` joins those that say the same."""

    file: Path
    remark: str

    @classmethod
    def about(cls, file: Path, remark: str, particulars: str = "") -> "FileNote":
        note = cls(f"{file}: {remark}{f' ({particulars})' if particulars else ''}.")
        note.file, note.remark = file, remark
        return note


def summarised(notes: Iterable[str]) -> list[str]:
    """Each note once, in order, and one sentence for a remark that was made on many files."""
    groups: dict[str, list[str]] = {}
    for note in dict.fromkeys(notes):
        groups.setdefault(note.remark if isinstance(note, FileNote) else note, []).append(note)
    kept = []
    for remark, group in groups.items():
        files = [str(note.file) for note in group if isinstance(note, FileNote)]
        kept += [f"{some(files, _FILES_SHOWN)}: {remark}."] if len(files) > _FILES_SHOWN else group
    return kept


def some(names: Iterable[str], shown: int = 10) -> str:
    """The first few distinct names, and how many more there are."""
    listed = [name or "an unnamed image" for name in dict.fromkeys(names)]
    more = f" and {len(listed) - shown:,} more" if len(listed) > shown else ""
    return ", ".join(name if name.isprintable() else repr(name) for name in listed[:shown]) + more
