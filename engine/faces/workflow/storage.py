"""A fitted restorer in one file: a zip archive of a JSON header and NumPy arrays, with no pickle."""

import io
import json
import math
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import MAX_SIDE
from bayeslens.engine.faces.methods import METHODS
from bayeslens.engine.faces.resampling import from_planes
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.cases import Kit
from bayeslens.engine.files import PathLike, explaining_os_errors, write_atomically
from bayeslens.engine.jobs import Cancelled
from bayeslens.engine.landmarks.learning.eyes import EyeFinder

SUFFIX = ".restorer"
MAX_BYTES = 3 * 2**30
_FORMAT, _VERSION, _HEADER = "bayeslens-restorer", 1, "restorer.json"
_MAX_HEADER_BYTES = 2**20


def save_restorer(path: PathLike, restorer: Restorer | Kit) -> None:
    """Write a restorer, alone or in a kit with its eye finder."""
    kit = restorer if isinstance(restorer, Kit) else Kit(restorer)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        header = {"format": _FORMAT, "version": _VERSION, "kit": _packed(kit, "kit", archive)}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
    write_atomically(path, buffer.getvalue())


def load_restorer(path: PathLike) -> Kit:
    """Read what `save_restorer` wrote. The restorer itself is `.restorer`."""
    with explaining_os_errors("read", path), Path(path).open("rb") as stream:
        size = stream.seek(0, io.SEEK_END)
        if size > MAX_BYTES:
            raise BayesLensError(
                f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB for a restorer."
            )
        try:
            with zipfile.ZipFile(stream) as archive:
                header = _header(archive, size)
                if header["version"] == _VERSION:
                    return _tried_out(_unpacked(header["kit"], Kit, archive))
        except Cancelled:
            raise
        except Exception as error:  # A damaged archive or array can raise anything at all.
            raise BayesLensError(f"{path} is damaged, or is no restorer that BayesLens saved.") from error
    raise BayesLensError(
        f"{path} was saved by a newer BayesLens (format {header['version']}): update to load it."
    )


def _packed(value: Any, name: str, archive: zipfile.ZipFile) -> Any:
    if is_dataclass(value):
        parts = {
            part.name: _packed(getattr(value, part.name), f"{name}.{part.name}", archive)
            for part in fields(value)
        }
        return {"type": type(value).__name__, **parts}
    if isinstance(value, np.ndarray):
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, value, version=(1, 0), allow_pickle=False)
        return f"{name}.npy"
    if isinstance(value, tuple):
        return [_packed(item, f"{name}.{at}", archive) for at, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _header(archive: zipfile.ZipFile, size: int) -> dict[str, Any]:
    # A save is not compressed. One that was packed anew may be, but not into a bomb.
    _require(sum(member.file_size for member in archive.infolist()) <= min(200 * size, MAX_BYTES))
    _require(archive.getinfo(_HEADER).file_size <= _MAX_HEADER_BYTES)
    header = json.loads(archive.read(_HEADER))
    _require(header["format"] == _FORMAT and type(header["version"]) is int and header["version"] >= 1)
    return header


def _unpacked(value: Any, kind: Any, archive: zipfile.ZipFile) -> Any:
    """Rebuild a value of the annotated type `kind`. The file chooses among the annotated classes only."""
    options = get_args(kind)
    if isinstance(kind, UnionType):
        if value is None and type(None) in options:
            return None
        name = value.get("type") if isinstance(value, dict) else options[0].__name__
        return _unpacked(value, {option.__name__: option for option in options}[name], archive)
    if get_origin(kind) is tuple:
        kinds = [options[0]] * len(value) if options[-1] is ... else options
        return tuple(_unpacked(item, option, archive) for item, option in zip(value, kinds, strict=True))
    if kind is np.ndarray:
        return _array(archive, value)
    if isinstance(kind, type) and is_dataclass(kind):
        parts = {name: _unpacked(value[name], hint, archive) for name, hint in get_type_hints(kind).items()}
        return EyeFinder.from_arrays(parts) if kind is EyeFinder else kind(**parts)
    _require(type(value) is kind or (kind is float and type(value) is int))
    _require(kind is not float or math.isfinite(value))
    _require(kind is not int or 0 <= value <= MAX_SIDE)  # Every whole number is a side, or smaller.
    return value


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        _require(dtype in (np.float32, np.float64))
        _require(member.tell() + math.prod(shape) * dtype.itemsize == archive.getinfo(name).file_size)
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    _require(np.isfinite(array).all())
    return array


def _tried_out(kit: Kit) -> Kit:
    """Arrays that do not fit together show at once, rather than in the middle of a folder."""
    restorer = kit.restorer
    _require(
        restorer.method in METHODS[1:] and min(kit.white, restorer.input_white, restorer.output_white) > 0
    )
    _require(
        all(len(shape) == 3 and shape[0] in (1, 3) for shape in (restorer.input_shape, restorer.output_shape))
    )
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        grey = np.full((1, *restorer.input_shape), restorer.input_white / 2)
        _require(np.isfinite(restorer.restore(from_planes(grey))).all())
    return kit


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("The file does not hold what a restorer needs.")
