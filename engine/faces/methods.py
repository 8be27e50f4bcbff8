"""The restorers' names, apart from their code so that a command line can list them cheaply."""

METHODS = ("auto", "camera", "ridge", "minimax", "pca", "mean")
# In the order in which they are shown side by side.
TITLES = {
    "original": "Original",
    "input": "Input",
    "camera": "Camera",
    "ridge": "Ridge",
    "minimax": "Minimax",
    "pca": "PCA",
    "mean": "Mean face",
}
CAVEAT = "A restored face is an estimate, and no evidence of identity."
