"""One module for each family of formats. Each is imported only when a file needs it."""
