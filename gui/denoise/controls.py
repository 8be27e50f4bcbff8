"""The row of controls above the panes: where the noise comes from, and how much there is."""

import math

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from bayeslens.engine.denoising.compare.shots import NOISY
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import whole_number_box
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import labelled, plain_tip

_MODES = {
    "white": ("Add white noise", "Treat the image as clean, add noise to it, and score each method."),
    "camera": (
        "Add camera noise",
        "As above, with noise that grows with brightness and clumps into grain, as a camera's does.",
    ),
    None: ("Already noisy", "Denoise the image as it is. With no clean version there are no scores."),
}
_SIGMA_TIP = (
    "How strong the noise is: its standard deviation in the image's own units, where white is {white:g}."
)


class NoiseControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.mode = Choice(_MODES)
        self.sigma = SliderBox(0, 100, 25)
        self.seed = whole_number_box(0, 999_999)
        self.estimate = QCheckBox("Estimate")
        self.estimate.setToolTip(
            plain_tip("Measure the noise in each image: its level, its growth with brightness and its grain.")
        )
        self.strength = SliderBox(0, 3, 1, decimals=2, steps=60)
        self.overlap = QCheckBox("Overlap")
        self.overlap.setToolTip(
            plain_tip(
                "Denoise a patch at every position and average them. This removes the blocks and gains a decibel "
                "or more, but hides some of the difference between the estimators."
            )
        )
        self._sigma_group = labelled("Noise σ", self.sigma, "")
        self._seed_group = labelled(
            "Seed", self.seed, "Chooses the random noise. Every method gets the same."
        )
        self._strength_group = labelled(
            "Strength",
            self.strength,
            "Above 1 smooths more than the noise calls for; below 1 keeps some grain.",
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(10)
        layout.addWidget(self.mode)
        layout.addWidget(self._sigma_group, 3)
        layout.addWidget(self.estimate)
        layout.addWidget(self._seed_group)
        layout.addWidget(self._strength_group, 2)
        layout.addWidget(self.overlap)

        self.mode.chosen.connect(session.set_added)
        self.sigma.changed.connect(lambda sigma: session.set_sigma(sigma, live=True))
        self.seed.valueChanged.connect(lambda seed: session.adjust(seed=seed))
        self.estimate.clicked.connect(lambda on: session.set_sigma(None if on else self.sigma.value()))
        self.strength.changed.connect(lambda strength: session.adjust(strength=strength, live=True))
        self.overlap.clicked.connect(
            lambda on: session.adjust(stride=1 if on else session.settings.patch_size)
        )
        session.source_changed.connect(self._fit_range)
        session.changed.connect(self._follow)
        session.shot_arrived.connect(lambda method: self._follow() if method == NOISY else None)
        self._fit_range()
        self._follow()

    def _fit_range(self) -> None:
        white = self._session.source.white if self._session.source else 255.0
        decimals = max(0, 3 - math.floor(math.log10(white)))
        self.sigma.set_range(0, float(f"{white * 100 / 255:.2g}"), decimals=decimals, typed_high=white * 10)
        self._sigma_group.setToolTip(plain_tip(_SIGMA_TIP.format(white=white)))

    def _follow(self) -> None:
        session, adding = self._session, bool(self._session.added)
        sigma, noisy = session.added_sigma if adding else session.given_sigma, session.shots.get(NOISY)
        if sigma is None and noisy:
            sigma = noisy.noise.sigma
        for slider, value in ((self.sigma, sigma), (self.strength, session.settings.strength)):
            if value is not None and round(value, slider.box.decimals()) != slider.value():
                slider.set_value(value)
        self.mode.set_value(session.added)
        if self.seed.value() != session.settings.seed:
            with QSignalBlocker(self.seed):
                self.seed.setValue(session.settings.seed)
        self.estimate.setChecked(session.given_sigma is None)
        self.overlap.setChecked(session.settings.stride < session.settings.patch_size)
        self._seed_group.setVisible(adding)
        self.estimate.setVisible(not adding)
        self._strength_group.setVisible(not adding)
