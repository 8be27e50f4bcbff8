"""One module for each family of formats that is written."""
