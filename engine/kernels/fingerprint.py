"""A digest of everything that goes into a kernel's machine code.

numba compiles in the helpers that a kernel calls and the values of the constants that it names, wherever they are
defined. So the digest follows each name in the bytecode. It is taken from the objects in memory, since a file may
have been edited after it was imported.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba.core.types import Type
from numba.extending import is_jitted

# What comes from these is known by its name, as their versions are part of the cache's key.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_PLAIN = bool, int, float, complex, str, bytes, type(None)
_SIMD_FILE = str(Path(__file__).parents[1] / "simd.py")


def fingerprint(*values: object) -> bytes:
    """The SHA-256 of kernels, constants or other values. It is the same in every process."""
    description = _Description()
    description.add(values)
    return hashlib.sha256(repr(description.parts).encode()).digest()


def simd_source() -> bytes:
    """The operators of `simd` are found by type and not by name, so no kernel can be seen to use them."""
    return _source(_SIMD_FILE)


class _Description:
    def __init__(self) -> None:
        #: Each has a `repr` that tells it from any other value.
        self.parts: list[object] = []
        self._seen = set[int]()

    def add(self, value: object, names: frozenset[str] = frozenset()) -> None:
        """`names` are those in the code that refers to `value`, which may be attributes of it."""
        if isinstance(value, _PLAIN):
            self.parts.append(value)
        elif isinstance(value, (tuple, list, set, frozenset, dict)):
            self.parts.append((type(value).__name__, len(value), getattr(value, "_fields", "")))
            items = value.items() if isinstance(value, dict) else value
            for item in items if isinstance(value, (tuple, list)) else sorted(items, key=repr):
                self.add(item, names)
        elif isinstance(value, (np.ndarray, np.generic)):
            self.parts.append((str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()))
        elif isinstance(value, CodeType):
            self.parts.append((value.co_code, value.co_names, value.co_varnames))
            self.add(value.co_consts)
        elif isinstance(value, ModuleType):
            self.parts.append(("module", value.__name__))
            if not _is_library(value.__name__):
                for name in sorted(vars(value).keys() & names):
                    self.add(vars(value)[name], names - {name})
        elif isinstance(value, Type):  # Its pickle holds a serial number, which depends on what ran before.
            self.parts.append(value.name)
            self.add(type(value))
        elif callable(value) and hasattr(value, "__name__"):
            self._add_callable(value)
        else:
            self.parts.append([repr(value) if _is_library(type(value).__module__) else pickle.dumps(value)])

    def _add_callable(self, value: object) -> None:
        function = inspect.unwrap(value)  # type: ignore[arg-type]
        module = getattr(function, "__module__", None) or "builtins"
        self.parts.append((module, function.__name__))
        if _is_library(module) or id(function) in self._seen:
            return
        self._seen.add(id(function))
        if is_jitted(value):
            self.add(getattr(value, "targetoptions", None))
        elif path := getattr(sys.modules.get(module), "__file__", None):
            # What numba makes of an intrinsic, an overload or a class is told in its file.
            self.parts.append(_source(path))
        if isinstance(function, FunctionType):
            names = frozenset(_names_in(function.__code__))
            used = [function.__globals__[name] for name in sorted(function.__globals__.keys() & names)]
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            self.add((function.__code__, function.__defaults__, used, enclosed), names)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


@cache
def _source(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
