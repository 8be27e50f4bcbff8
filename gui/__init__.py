"""The BayesLens window."""
