"""How large faces and their sets may be."""

MIN_SIDE, MAX_SIDE = 8, 512
# Cross-validation leaves out one person, and needs two others to learn from.
MIN_PEOPLE = 3
# The regressions decompose a matrix with a row and a column for each face.
MAX_FACES = 6000
# Pixel values in one set: a gigabyte of float32.
MAX_VALUES = 250_000_000
# Pixels of a restored photo, which is held before and after as floats: 2.9 GB in colour.
MAX_PHOTO_PIXELS = 120_000_000
MAX_FACES_IN_PHOTO = 2000
