"""Any methods over many images and noise levels: running, storing and summing up their scores."""
