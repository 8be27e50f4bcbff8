"""The row of controls above the panes: where the noise comes from, and how much of it there is or is removed."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from bayeslens.engine.denoising.methods.options import COLOUR_STRENGTH, STRENGTH
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import decimals_for, whole_number_box
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import labelled, plain_tip

_MODES = {
    None: ("Already noisy", "Denoise the image as it is. With no clean version there are no scores."),
    "white": ("Add white noise", "Treat the image as clean, add noise to it, and score each method."),
    "camera": (
        "Add camera noise",
        "As above, with noise that grows with brightness and clumps into grain, as a camera's does.",
    ),
}
_OVERLAP_TIP = (
    "Denoise a patch at every position and average them. This removes the blocks and gains a decibel or more, "
    "but hides some of the difference between the estimators."
)
_COLOUR_TIP = "The strength for colour speckles and blotches. The other slider is that for brightness."


class SigmaSlider(SliderBox):
    """A noise level in the units of the session's image."""

    def __init__(self, session: Session) -> None:
        super().__init__(0, 100, 25)
        self._session = session
        session.image_changed.connect(self._fit_range)
        self._fit_range()

    def _fit_range(self) -> None:
        white = self._session.image.white if self._session.image else 255.0
        self.set_range(
            0, float(f"{white * 100 / 255:.2g}"), decimals=decimals_for(white), typed_high=white * 10
        )
        tip = f"How strong the noise is: its standard deviation in the image's own units, where white is {white:g}."
        self.setToolTip(plain_tip(tip))


class NoiseControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        #: The options that the scoreboard's methods use, while it is shown. It has its own levels of noise.
        self._scored: set[str] | None = None
        self.mode = Choice(_MODES)
        self.sigma = SigmaSlider(session)
        self.seed = whole_number_box(0, 999_999)
        self.strength, self.colour_strength = (SliderBox(0, 3, 1, decimals=2, steps=60) for _ in range(2))
        self.overlap = QCheckBox("Overlap")
        self.overlap.setToolTip(plain_tip(_OVERLAP_TIP))
        self._sigma_group = labelled("Noise σ", self.sigma, "")
        self._seed_group = labelled(
            "Seed", self.seed, "Chooses the random noise. Every method gets the same."
        )
        self._strength_group = labelled("Strength", self.strength, STRENGTH.tip)
        self._colour_group = labelled("Colour", self.colour_strength, _COLOUR_TIP)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(10)
        layout.addWidget(self.mode)
        layout.addWidget(self._sigma_group, 30)
        layout.addWidget(self._seed_group)
        for group in (self._strength_group, self._colour_group):
            group.setMaximumWidth(320)
            layout.addWidget(group, 20)
        layout.addWidget(self.overlap)
        layout.addStretch(1)

        self.mode.chosen.connect(session.set_added)
        self.sigma.changed.connect(lambda sigma: session.set_added_sigma(sigma, live=True))
        self.seed.valueChanged.connect(lambda seed: session.adjust(seed=seed))
        self.strength.changed.connect(lambda value: session.adjust(strength=value, live=True))
        self.colour_strength.changed.connect(lambda value: session.adjust(colour_strength=value, live=True))
        self.overlap.clicked.connect(
            lambda on: session.adjust(stride=1 if on else session.options["patch_size"])
        )
        session.changed.connect(self._follow)
        self._follow()

    def nudge(self, steps: int) -> None:
        """Move the main slider: the noise to add, or else the strength."""
        slider = (self.sigma if self._session.added else self.strength).slider
        slider.setValue(slider.value() + steps)

    def set_scored(self, options: set[str] | None) -> None:
        self._scored = options
        self._follow()

    def _follow(self) -> None:
        session, options, adding = self._session, self._session.options, bool(self._session.added)
        self.sigma.follow(session.added_sigma)
        self.strength.follow(options["strength"])
        self.colour_strength.follow(options["colour_strength"])
        self.mode.set_value(session.added)
        if self.seed.value() != options["seed"]:
            with QSignalBlocker(self.seed):
                self.seed.setValue(min(options["seed"], self.seed.maximum()))
        self.overlap.setChecked(options["stride"] < options["patch_size"])
        in_use = {option.name for method in session.methods for option in method.options}
        in_use = in_use if self._scored is None else self._scored
        in_colour = session.image is not None and session.image.is_colour
        self._sigma_group.setVisible(adding and self._scored is None)
        self._seed_group.setVisible(adding)
        self._strength_group.setVisible(not adding and STRENGTH.name in in_use)
        self._colour_group.setVisible(not adding and in_colour and COLOUR_STRENGTH.name in in_use)
        self.overlap.setVisible("stride" in in_use)
