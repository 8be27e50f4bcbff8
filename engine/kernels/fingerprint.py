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
from numba.extending import is_jitted

# What comes from these is known by its name, as their versions are part of the cache's key.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_SIMD_FILE = str(Path(__file__).parents[1] / "simd.py")


def fingerprint(*values: object) -> bytes:
    """The SHA-256 of kernels, constants or other values. It is the same in every process."""
    digest, seen = hashlib.sha256(), set[int]()
    for part in _describe(values, seen):
        digest.update(len(part).to_bytes(8, "little") + part)
    return digest.digest()


def simd_source() -> bytes:
    """The operators of `simd` are found by type and not by name, so no kernel can be seen to use them."""
    return _source(_SIMD_FILE)


def _describe(value: object, seen: set[int], names: tuple[str, ...] = ()) -> Iterator[bytes]:
    """`names` are those in the code that refers to `value`, which may be attributes of it."""
    if isinstance(value, bool | int | float | complex | str | bytes | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray | np.generic):
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, tuple | list | set | frozenset | dict):
        yield f"{type(value).__name__}{len(value)}{getattr(value, '_fields', '')}".encode()
        items = value.items() if isinstance(value, dict) else value
        for item in items if isinstance(value, tuple | list) else sorted(items, key=repr):
            yield from _describe(item, seen, names)
    elif isinstance(value, CodeType):
        yield from _describe((value.co_code, value.co_consts, value.co_names, value.co_varnames), seen)
    elif isinstance(value, ModuleType):
        yield value.__name__.encode()
        if not _is_library(value.__name__):
            for name in sorted(vars(value).keys() & names):
                yield from _describe(vars(value)[name], seen, tuple(set(names) - {name}))
    elif callable(value) and hasattr(value, "__name__"):
        yield from _describe_callable(value, seen)
    else:
        yield repr(value).encode() if _is_library(type(value).__module__) else pickle.dumps(value)


def _describe_callable(value: object, seen: set[int]) -> Iterator[bytes]:
    function = inspect.unwrap(value)  # type: ignore[arg-type]
    module = getattr(function, "__module__", None) or "builtins"
    yield f"{module}.{function.__name__}".encode()
    if _is_library(module) or id(function) in seen:
        return
    seen.add(id(function))
    if is_jitted(value):
        yield from _describe(getattr(value, "targetoptions", None), seen)
    elif path := getattr(sys.modules.get(module), "__file__", None):
        yield _source(path)  # What numba makes of an intrinsic, an overload or a class is told in its file.
    if isinstance(function, FunctionType):
        names = tuple(_names_in(function.__code__))
        used = [function.__globals__[name] for name in sorted(function.__globals__.keys() & names)]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from _describe((function.__code__, function.__defaults__, used, enclosed), seen, names)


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
