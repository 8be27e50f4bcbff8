"""The paper's estimators on the patches of an image."""
