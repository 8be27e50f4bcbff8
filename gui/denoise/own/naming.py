"""The dialogs in which the user names a method of their own."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from bayeslens.engine.denoising.compare.own.spec import OwnSpec, denoising_functions
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import write_atomically
from bayeslens.gui.widgets import dialogs

Named = Callable[[OwnSpec], None]

_EXAMPLE = '''"""Edit and save this file, and BayesLens runs it again."""

import numpy as np
from scipy.ndimage import gaussian_filter


def denoise(image, sigma):
    """`image` is H×W or H×W×3 floats in the file's own units, such as 0 to 255, and `sigma` is in the same."""
    return gaussian_filter(image, min(2, 12 * sigma / (np.ptp(image) or 1)), axes=(0, 1))
'''


def choose_code(parent: QWidget, named: Named) -> None:
    """Like the others here, it calls `named` unless the user cancels, and may raise a BayesLensError."""
    if paths := dialogs.choose_files(parent, "Choose your function or model", "Python or ONNX (*.py *.onnx)"):
        name_code(parent, paths[0], named)


def name_code(parent: QWidget, path: Path, named: Named) -> None:
    """Ask which function is meant, if the file has several."""
    path = path.absolute()
    if path.suffix.lower() == ".onnx":
        named(OwnSpec("model", path))
    elif path.suffix.lower() != ".py":
        raise BayesLensError(f"{path.name} is neither a Python file (.py) nor an ONNX model (.onnx).")
    elif len(functions := denoising_functions(path)) == 1:
        named(OwnSpec("function", path, functions[0]))
    else:
        dialog = QInputDialog(parent)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Choose a function")
        dialog.setLabelText("Which of the file's functions is the denoiser?")
        dialog.setComboBoxItems(functions)
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.textValueSelected.connect(lambda function: named(OwnSpec("function", path, function)))
        dialog.open()


def choose_results(parent: QWidget, named: Named) -> None:
    if folder := dialogs.choose_folder(parent, "Choose a folder of results"):
        named(OwnSpec("folder", folder.absolute()))


def write_example(parent: QWidget, named: Named) -> None:
    if path := dialogs.choose_save_path(parent, "Save an example to edit", "mine.py", {".py": "Python"}):
        write_atomically(path, _EXAMPLE)
        named(OwnSpec("function", path.absolute(), "denoise"))
