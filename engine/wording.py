"""Numbers in sentences."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 face" or "1,200 faces". Give `plural` where it is not the noun with an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
