"""Sparse signals over a unitary dictionary: the prior, its exact posterior, estimators and fitting."""

# Here, so that menus and options can list them without loading numba.
ESTIMATORS = ("map", "mmse", "random-omp", "median")
FITS = ("em", "paper", "simple")
DEFAULT_RUNS = 20
