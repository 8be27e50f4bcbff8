"""File dialogs that start where the user last opened or saved something. Tests replace the three `choose_`."""

import os
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from bayeslens.engine.images import IMAGE_SUFFIXES

IMAGE_FILTER = f"Images ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in IMAGE_SUFFIXES)})"


_folder = Path.home()


def start_near(path: Path) -> Path:
    """Have the next dialog start at `path`, or beside it if it is a file."""
    global _folder
    _folder = path if os.path.isdir(path) else path.parent  # noqa: PTH112  (pathlib's test can raise)
    return path


def choose_files(parent: QWidget, title: str, name_filter: str = IMAGE_FILTER) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(_folder), f"{name_filter};;All files (*)")
    if names:
        start_near(Path(names[0]))
    return [Path(name) for name in names]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(_folder))
    return start_near(Path(name)) if name else None


def choose_save_path(parent: QWidget, title: str, name: str, formats: Mapping[str, str]) -> Path | None:
    """Ask where to save. `formats` maps a suffix such as ".png" to its description; the first is the default.

    The dialog adds the suffix itself, so that its question about replacing a file is about the right file.
    """
    suffixes = {f"{description} (*{suffix})": suffix for suffix, description in formats.items()}
    dialog = QFileDialog(parent, title, str(_folder))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(name)
    path = start_near(Path(dialog.selectedFiles()[0])) if dialog.exec() else None
    dialog.deleteLater()
    return path
