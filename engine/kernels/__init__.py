"""The one way that numba kernels are declared. They compile on first use, and any thread may call them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from bayeslens.engine.kernels.cache import KernelCache
from bayeslens.engine.kernels.clock import work_clock
from bayeslens.engine.runtime import attach_cache

__all__ = ["inlined", "kernel", "work_clock"]

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath would assume that there is no NaN or infinity.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile a serial kernel that releases the GIL; `jobs.parallel_map` spreads it over the cores.

    It may use kernels and constants from any file: an edit to one that it reaches compiles it again.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    attach_cache(dispatcher, KernelCache(dispatcher))
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """Compile a small helper into each kernel that calls it, so that the caller's loop can be vectorised."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))
