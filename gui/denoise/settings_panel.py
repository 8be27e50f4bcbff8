"""The settings that most people can leave alone."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from bayeslens.engine.denoising.settings import LARGEST_PATCH, MAX_RUNS, SMALLEST_PATCH
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import number_box, whole_number_box
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import add_row, heading

_EFFORTS = {
    "fast": ("Fast", "Several times quicker than the default, and a little worse."),
    "default": ("Default", "Good for almost everything."),
    "best": ("Best", "Several times slower than the default, and a little better."),
}
_DICTIONARIES = {
    "dct": ("Cosines (DCT)", "Smooth waves of rising frequency, as in JPEG and in the paper."),
    "wavelet": ("Haar wavelets", "Steps at several scales, which suit sharp upright edges."),
    "learned": ("Learned", "Patterns adapted to this very image, starting from the cosines."),
}
_FITS = {
    "em": (
        "Exact EM",
        "Finds the prior under which the noisy image is most likely. There is nothing to set.",
    ),
    "paper": ("The paper's", "Drops the weakest patterns from each patch, and counts what remains."),
    "simple": (
        "Simple model",
        "The paper's first model: every patch uses the same number of equally likely patterns.",
    ),
}


class SettingsPanel(QWidget):
    #: Black and white, as shares of the image's white.
    levels_changed = Signal(float, float)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.effort, self.dictionary, self.fit = Choice(_EFFORTS), Choice(_DICTIONARIES), Choice(_FITS)
        self.patch_size = whole_number_box(SMALLEST_PATCH, LARGEST_PATCH, " px")
        self.stride = whole_number_box(1, LARGEST_PATCH, " px")
        self.runs = whole_number_box(1, MAX_RUNS)
        self.threshold = number_box(0, 5, " σ")
        self.threshold.setSpecialValueText("Automatic")
        self.black, self.white = (SliderBox(-50, 150, value, decimals=0) for value in (0, 100))

        form = QFormLayout(self)
        form.addRow(heading("MAP, MMSE, Random-OMP, median"))
        add_row(
            form, "Patch size", self.patch_size, "The image is cut into squares this wide. The paper uses 8."
        )
        add_row(
            form, "Stride", self.stride, "The step from one patch to the next. Smaller is better and slower."
        )
        add_row(form, "Dictionary", self.dictionary, "The patterns (atoms) that every patch is built from.")
        add_row(
            form,
            "Prior fit",
            self.fit,
            "How the model learns which patterns are common, from the noisy image alone.",
        )
        add_row(
            form, "Threshold", self.threshold,
            "How much of each patch the paper's fit drops as noise. Automatic: 0.1 σ for weak noise, else 1 σ.",
        )  # fmt: skip
        add_row(
            form,
            "Runs",
            self.runs,
            "How many random sets of patterns Random-OMP averages. The paper uses 20.",
        )
        form.addRow(heading("Nonlocal"))
        add_row(form, "Effort", self.effort, "Trades time for quality.")
        form.addRow(heading("Display"))
        for name, slider in (("Black", self.black), ("White", self.white)):
            slider.box.setSuffix(" %")
            add_row(
                form,
                name,
                slider,
                f"The level that every pane shows as {name.lower()}. Exported results do not change.",
            )
            slider.changed.connect(
                lambda: self.levels_changed.emit(self.black.value() / 100, self.white.value() / 100)
            )

        self.effort.chosen.connect(lambda effort: session.adjust(effort=effort))
        self.dictionary.chosen.connect(lambda dictionary: session.adjust(dictionary=dictionary))
        self.fit.chosen.connect(lambda fit: session.adjust(fit=fit))
        self.patch_size.valueChanged.connect(self._resize_patches)
        self.stride.valueChanged.connect(lambda stride: session.adjust(stride=stride))
        self.runs.valueChanged.connect(lambda runs: session.adjust(runs=runs))
        self.threshold.valueChanged.connect(lambda threshold: session.adjust(threshold=threshold or None))
        self._shown: object = None
        session.changed.connect(self._follow)
        self._follow()

    def _resize_patches(self, size: int) -> None:
        settings = self._session.settings
        overlapping = settings.stride < settings.patch_size
        self._session.adjust(patch_size=size, stride=min(settings.stride, size) if overlapping else size)

    def _follow(self) -> None:
        settings = self._session.settings
        if settings is self._shown:
            return
        self._shown = settings
        with QSignalBlocker(self.stride), QSignalBlocker(self.patch_size), QSignalBlocker(self.runs):
            self.patch_size.setValue(settings.patch_size)
            self.stride.setMaximum(settings.patch_size)
            self.stride.setValue(settings.stride)
            self.runs.setValue(settings.runs)
        with QSignalBlocker(self.threshold):
            self.threshold.setValue(settings.threshold or 0)
        self.threshold.setEnabled(settings.fit != "em")
        self.effort.set_value(settings.effort)
        self.dictionary.set_value(settings.dictionary)
        self.fit.set_value(settings.fit)
