"""Reading, writing and scoring images."""

from .folders import IMAGE_SUFFIXES, find_images, is_image_name, list_images, output_paths
from .metrics import psnr, ssim
from .pixels import check_image, join_alpha, opacity, quantise, split_alpha, to_display, to_grey, white_level
from .reading import MAX_PIXELS, Picture, image_size, read_image, read_picture, read_thumbnail
from .writing import WRITABLE_SUFFIXES, check_writable, write_image

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "WRITABLE_SUFFIXES",
    "Picture",
    "check_image",
    "check_writable",
    "find_images",
    "image_size",
    "is_image_name",
    "join_alpha",
    "list_images",
    "opacity",
    "output_paths",
    "psnr",
    "quantise",
    "read_image",
    "read_picture",
    "read_thumbnail",
    "split_alpha",
    "ssim",
    "to_display",
    "to_grey",
    "white_level",
    "write_image",
]
