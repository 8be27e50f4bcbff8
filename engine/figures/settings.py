"""What a user may choose about a figure."""

from collections.abc import Mapping

from bayeslens.engine.options import Option

MM_PER_INCH, POINTS_PER_INCH = 25.4, 72


def _choice(name: str, label: str, tip: str, choices: Mapping[str, tuple[str, str]]) -> Option:
    return Option(name, label, next(iter(choices)), tip, choices=tuple(choices), choice_labels=choices)


PAGE_OPTIONS = (
    Option(
        "width",
        "Width",
        180.0,
        "The printed width in millimetres. A journal's page is about 180, and one column about 88.",
        (30, 1200),
        unit="mm",
    ),
    Option("text_size", "Text size", 8.0, "In points, at the printed width.", (4, 48), unit="pt"),
    _choice(
        "font",
        "Font",
        "The typeface of all text.",
        {"sans": ("Sans serif", "DejaVu Sans."), "serif": ("Serif", "STIX, which matches Times.")},
    ),
    Option(
        "dpi",
        "Resolution",
        600,
        "Pixels to the inch of a PNG. In PDF and SVG, an image with more than this is thinned out.",
        (72, 2400),
        unit="dpi",
    ),
)

PANE_OPTIONS = (
    _choice(
        "layout",
        "Layout",
        "Where the enlarged box goes.",
        {
            "beside": (
                "Overview and insets",
                "The first image whole, and beside it the box of each, enlarged.",
            ),
            "below": ("Insets below", "Each image whole, with its enlarged box under it."),
            "corner": ("Insets in a corner", "Each image whole, with its enlarged box over one corner."),
            "box": ("Only the box", "The box of each image, and no overview."),
            "whole": ("Whole images", "No box and no insets."),
        },
    ),
    _choice(
        "show",
        "Show",
        "What is drawn of each result. Error maps need a clean image.",
        {
            "image": ("Images", "Each result as it is."),
            "error": ("Error maps", "How far each pixel is from the clean image."),
            "both": ("Images and errors", "Each result, with its error map under it."),
            "removed": ("Removed noise", "What each method took away."),
        },
    ),
    Option("columns", "Columns", 0, "How many panes lie side by side. 0 leaves it to the program.", (0, 20)),
    Option("sigma", "Noise level", True, "Give σ after the noisy image's title."),
    Option("scores", "Scores", True, "Give PSNR and SSIM under each result, if there is a clean image."),
)
