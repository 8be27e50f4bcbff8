"""Sparse signals over a unitary dictionary: the prior, its exact posterior, estimators and fitting."""
