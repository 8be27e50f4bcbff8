"""Compiled kernels on disk. A file that is stale, damaged or cannot be written only costs the time to compile.

There is one file for each kernel, argument types, processor and set of library versions. It holds a SHA-256 and
then the code. The digest covers the code and the kernel's fingerprint, so one test finds both damage and edits.
"""

import hashlib
import logging
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from bayeslens.engine import runtime
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import write_atomically
from bayeslens.engine.jobs import announce
from bayeslens.engine.kernels.fingerprint import fingerprint, simd_source

_DIGEST_BYTES = hashlib.sha256().digest_size
# numba's settings, each from an environment variable, that change the machine code.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_SIMD_SOURCE = simd_source()  # Read now, as it is imported, and not after a later edit.

_log = logging.getLogger(__name__)


class KernelCache:
    """What numba expects of a cache. It calls the methods on any thread, but one at a time."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @property
    def cache_path(self) -> str:
        return str(self._folders[0])

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None to have it compiled."""
        try:
            name = self._file_name(signature)
            for folder in self._folders:
                with suppress(OSError):
                    content = (folder / name).read_bytes()
                    digest, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
                    if digest == self._digest(code):
                        return runtime.deserialise_compiled(code, context)
        except Exception:  # A later numba may have changed in any way.
            _log.warning("Cannot load the compiled %s.", self._dispatcher.__name__, exc_info=True)
        announce("Compiling, on the first run only")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            if code := runtime.serialise_compiled(compiled):
                for folder in self._folders:
                    with suppress(OSError, BayesLensError):
                        folder.mkdir(parents=True, exist_ok=True)
                        write_atomically(folder / self._file_name(signature), self._digest(code) + code)
                        return
        except Exception:
            _log.warning("Cannot keep the compiled %s.", self._dispatcher.__name__, exc_info=True)

    def flush(self) -> None:
        """numba calls this to compile a kernel again, after a constant was changed."""
        self.__dict__.pop("_fingerprint", None)

    @cached_property
    def _folders(self) -> list[Path]:
        """NUMBA_CACHE_DIR if it is set. Otherwise beside the source or, failing that, among the user's caches."""
        from platformdirs import user_cache_path

        if numba.config.CACHE_DIR:
            return [Path(numba.config.CACHE_DIR) / "bayeslens"]
        beside = Path(self._dispatcher.py_func.__code__.co_filename).with_name("__pycache__")
        return [beside, user_cache_path("BayesLens", appauthor=False) / "kernels"]

    @cached_property
    def _fingerprint(self) -> bytes:
        return fingerprint(self._dispatcher, _SIMD_SOURCE)

    def _digest(self, code: bytes) -> bytes:
        return hashlib.sha256(self._fingerprint + code).digest()

    def _file_name(self, signature: Any) -> str:
        function = self._dispatcher.py_func
        key = fingerprint(
            function.__module__,
            function.__qualname__,
            [cell.cell_contents for cell in function.__closure__ or ()],
            [repr(signature), _field_names(signature)],
            runtime.describe_target(self._dispatcher),
            [sys.version, np.__version__, numba.__version__, llvmlite.__version__],
            [str(getattr(numba.config, name, None)) for name in _SETTINGS],
        )
        return f"{function.__name__}.{key[:10].hex()}.nbc"


def _field_names(kinds: Any) -> list[Any]:
    """The type of a named tuple does not show the order of its fields, which is compiled in."""
    tuples = [kind for kind in getattr(kinds, "args", kinds) if isinstance(kind, numba.types.BaseTuple)]
    return [(getattr(kind, "fields", ()), _field_names(kind.types)) for kind in tuples]
