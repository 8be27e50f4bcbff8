"""The blind face restorer, and the faces and faults that it learns from."""
