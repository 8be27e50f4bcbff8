"""Sparse signals over a unitary dictionary: the prior, its exact posterior, estimators and fitting.

After Protter, Yavneh and Elad, "Closed-Form MMSE Estimation for Signal Denoising Under Sparse Representation
Modeling Over a Unitary Dictionary", IEEE TSP 58(7), 2010. The symbols, which docs/methods/sparse.md explains:

    n, N    the number of atoms, and of signals
    α, β    a signal's true and noisy coefficients, in the signal's units
    σ, s_i  the standard deviation of the noise, and of α_i on the support, in the same units
    c_i²    s_i² / (s_i² + σ²), the shrinkage
    q_i     the odds of atom i, given β_i
    w_k     the weight of a support of k atoms, so that P(S | y) = w_|S| ∏ q_i / Z
    g_i     P(i ∈ S | y), the inclusion probability
"""

# Here, so that menus and options can list them without loading numba.
ESTIMATORS = ("map", "mmse", "random-omp", "median")
FITS = ("em", "paper", "simple")
#: The supports that Random-OMP averages, as in the paper.
DEFAULT_RUNS = 20
