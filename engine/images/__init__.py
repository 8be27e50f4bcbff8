"""Finding, reading, writing, showing and scoring images."""

from .batch import BatchReport, plan_outputs, run_batch
from .decoders.base import MAX_PIXELS
from .depth import DEPTHS
from .display import display_levels, histogram
from .image import STACK_AXES, Image
from .metadata import Metadata
from .metadata.profiles import to_screen
from .metrics import psnr, ssim
from .output import ExportOptions, Output
from .pixels import (
    check_image,
    join_alpha,
    opacity,
    peak_of,
    quantise,
    split_alpha,
    to_display,
    to_grey,
    white_for,
    white_level,
)
from .reading import image_header, image_size, open_image, read_image, read_thumbnail
from .suffixes import IMAGE_SUFFIXES, is_image_name
from .tree import (
    ImageFile,
    Listing,
    PassedOver,
    Reason,
    list_inputs,
    list_tree,
    natural_key,
    walk_inputs,
    walk_tree,
)
from .writing import WRITABLE_SUFFIXES, format_of, write_image

__all__ = [
    "DEPTHS",
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "STACK_AXES",
    "WRITABLE_SUFFIXES",
    "BatchReport",
    "ExportOptions",
    "Image",
    "ImageFile",
    "Listing",
    "Metadata",
    "Output",
    "PassedOver",
    "Reason",
    "check_image",
    "display_levels",
    "format_of",
    "histogram",
    "image_header",
    "image_size",
    "is_image_name",
    "join_alpha",
    "list_inputs",
    "list_tree",
    "natural_key",
    "opacity",
    "open_image",
    "peak_of",
    "plan_outputs",
    "psnr",
    "quantise",
    "read_image",
    "read_thumbnail",
    "run_batch",
    "split_alpha",
    "ssim",
    "to_display",
    "to_grey",
    "to_screen",
    "walk_inputs",
    "walk_tree",
    "white_for",
    "white_level",
    "write_image",
]
