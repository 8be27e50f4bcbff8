"""The container of a saved restorer: a zip archive of a JSON header and NumPy arrays, with no pickle."""

import hashlib
import io
import json
import math
import zipfile
from typing import Any

import numpy as np

from bayeslens.engine.faces.layout import DamageError

MAX_BYTES = 3 * 2**30
_HEADER = "restorer.json"
_MAX_HEADER_BYTES = 2**20
# A save is not compressed. One that was packed anew may be, but not into a bomb.
_MAX_COMPRESSION = 200


def write_header(archive: zipfile.ZipFile, header: dict[str, Any]) -> None:
    archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))


def read_header(archive: zipfile.ZipFile, file_size: int) -> Any:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(_MAX_COMPRESSION * file_size, MAX_BYTES):
        raise DamageError("it would unpack to more than any restorer holds")
    if archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
        raise DamageError(f"{_HEADER} is too long")
    return json.loads(_read(archive, _HEADER))


def write_array(archive: zipfile.ZipFile, place: str, array: np.ndarray) -> dict[str, str]:
    """Store an array, and return what stands for it in the header."""
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version=(1, 0), allow_pickle=False)
    archive.writestr(zipfile.ZipInfo(f"{place}.npy"), stream.getbuffer())
    return {"file": f"{place}.npy", "sha256": hashlib.sha256(stream.getbuffer()).hexdigest()}


def read_array(archive: zipfile.ZipFile, name: str, sha256: str | None = None) -> np.ndarray:
    content = _read(archive, name)
    if sha256 is not None and hashlib.sha256(content).hexdigest() != sha256:
        raise DamageError(f"{name} does not match its checksum")
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype not in (np.float32, np.float64) or stream.tell() + math.prod(shape) * dtype.itemsize != len(
        content
    ):
        raise DamageError(f"{name} is no whole array of floats")
    stream.seek(0)
    array = np.lib.format.read_array(stream, allow_pickle=False)
    if not np.isfinite(array).all():
        raise DamageError(f"{name} holds NaN or infinity")
    return array


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """In one piece, because zipfile stops checking a member's CRC once it has been sought in."""
    try:
        return archive.read(name)
    except KeyError:
        raise DamageError("a part of it is missing") from None
    except zipfile.BadZipFile as error:
        raise DamageError(f"{name} does not match its checksum") from error
