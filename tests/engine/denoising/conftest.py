from example_method import dimming  # noqa: F401
