"""Numbers in sentences."""

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 face" or "1,200 faces". Give `plural` where it is not the noun with an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def power_of_ten(exponent: int) -> str:
    """Such as "10⁻³", in plain text."""
    return f"10{str(exponent).translate(_RAISED)}" if exponent else "1"
