"""The face finder and the landmark network. Both learn from studio portraits that are posed and lit anew."""
