"""Which file names stand for images."""

TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8")
JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")
RAW_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2"),
    *(".rwl", ".pef", ".srw", ".3fr", ".fff", ".iiq", ".erf", ".kdc", ".dcr", ".mef", ".mos", ".mrw"),
)
IMAGE_SUFFIXES = (
    *(".png", *JPEG_SUFFIXES, *TIFF_SUFFIXES, ".bmp", ".webp", ".gif", ".pgm", ".ppm", ".pbm", ".pnm"),
    *(".heic", ".heif", ".hif", ".avif", ".jxl", *RAW_SUFFIXES),
)


def is_image_name(name: str) -> bool:
    """Hidden files do not count: macOS leaves a ``._photo.jpg`` beside each photo it copies."""
    return name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(".")
