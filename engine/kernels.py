"""The one way that numba kernels are declared."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath would assume that there is no NaN or infinity.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile a serial kernel that releases the GIL; `jobs.parallel_map` spreads it over the cores.

    The cache on disk notices edits to the kernel's own file only.
    """
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder that numba would cache in is writable.
        return cast(F, numba.njit(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """Compile a small helper into each kernel that calls it, so that the caller's loop can be vectorised."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))
