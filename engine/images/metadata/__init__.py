"""What a file says about its picture, beside the pixels."""

from .record import Metadata, Resolution, TiffLayout

__all__ = ["Metadata", "Resolution", "TiffLayout"]
