"""The restorers' names, apart from their code so that a command line can list them cheaply."""

METHODS = ("auto", "camera", "ridge", "minimax", "pca", "mean")
TITLES = {"pca": "PCA", "minimax": "Minimax", "ridge": "Ridge", "camera": "Camera", "mean": "Mean face"}
CAVEAT = "A restored face is an estimate, and no evidence of identity."
