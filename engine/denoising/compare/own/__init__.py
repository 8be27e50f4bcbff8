"""The user's own methods: a function in a file, an ONNX model, or a folder of results."""
