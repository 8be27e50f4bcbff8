"""What a file says about its picture, beside the pixels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metadata:
    icc_profile: bytes | None = None
    #: One for each position on the C axis, or none.
    channel_names: tuple[str, ...] = ()
    #: The value that marks a missing pixel, beside NaN and infinity.
    no_data: float | None = None
    #: Whether it came from a camera or in a lossy format, so that its values are not counts of anything.
    is_photo: bool = False
