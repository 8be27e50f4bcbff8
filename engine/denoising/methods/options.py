"""The options that several kinds of denoiser share."""

from bayeslens.engine.options import Option

_EFFORT_LABELS = {
    "fast": ("Fast", "Several times quicker than the default, and a little worse."),
    "default": ("Default", "Good for almost everything."),
    "best": ("Best", "Several times slower than the default, and a little better."),
}

EFFORTS = tuple(_EFFORT_LABELS)
EFFORT = Option(
    "effort", "Effort", "default", "Trades time for quality.", choices=EFFORTS, choice_labels=_EFFORT_LABELS
)
STRENGTH = Option(
    "strength",
    "Strength",
    1.0,
    "Multiplies the noise level. Above 1 smooths more than the noise calls for, and below 1 keeps some grain.",
    (0, 10),
)
COLOUR_STRENGTH = Option(
    "colour_strength",
    "Colour strength",
    None,
    "A strength of its own for colour speckles and blotches. The plain strength then acts on brightness alone.",
    (0, 10),
)
