"""Turning whatever a decoder raises into the true cause."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

import PIL.Image

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike
from bayeslens.engine.images.decoders.base import DAMAGED, Unusable
from bayeslens.engine.jobs import Cancelled

_UNSUPPORTED = re.compile("unsupported|not supported|cannot handle|not implemented", re.IGNORECASE)


@contextmanager
def explaining_causes(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (BayesLensError, Cancelled):
        raise
    except Exception as error:  # Decoders raise anything at all on a damaged file.
        raise BayesLensError(f"Cannot read {path}: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, Unusable):
        return str(error)
    if (
        isinstance(error, OSError) and error.strerror and error.errno != errno.EINVAL
    ):  # That is a seek to nowhere.
        return error.strerror
    if isinstance(error, MemoryError) or "InsufficientMemory" in type(error).__name__:
        return "there is not enough memory for it"
    if isinstance(error, ImportError):
        return f"the library for its format did not load ({error})"
    if isinstance(error, PIL.Image.DecompressionBombError | PIL.Image.DecompressionBombWarning):
        return "it has more pixels than Pillow's limit"
    if isinstance(error, NotImplementedError) or _UNSUPPORTED.search(str(error)):
        return f"it uses a feature of its format that is not supported ({str(error).strip()[:100]})"
    return DAMAGED
