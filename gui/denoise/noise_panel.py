"""Where the noise level comes from, and what the methods take the noise to be."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.results import NOISY, Result
from bayeslens.engine.denoising.inputs import SHOT_NOISE_OPTIONS, shot_noise
from bayeslens.gui.denoise.controls import SigmaSlider
from bayeslens.gui.denoise.noise_box import NoiseBox
from bayeslens.gui.denoise.noise_plots import NoisePlots
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import decimals_for, number_box
from bayeslens.gui.widgets.text import add_row, plain_label

_ORIGINS = {
    "estimated": ("Estimate the noise", "Each method works the noise out from the image."),
    "box": ("Measure it in a box", "Put a box on an area without detail, such as sky or a wall."),
    "sigma": ("Set its level, σ", "White noise that is equally strong everywhere."),
    "shot": ("Set gain, offset and read noise", "Shot noise, from what you know of your camera or detector."),
}
_INTRODUCTIONS = {
    "estimated": "Estimated",
    "box": "Measured",
    "sigma": "As you set it",
    "shot": "As you set it",
}
_CLEAN = "No noise was found, so the image stays as it is. If you see some, raise the strength or measure it in a box."
_BOX_HINT = "Drag the box onto an area without detail. Its corner resizes it."


class NoisePanel(QWidget):
    def __init__(self, session: Session, box: NoiseBox) -> None:
        super().__init__()
        self._session, self._box = session, box
        self._drawn: object = None
        self.origin = Choice(_ORIGINS)
        self.sigma = SigmaSlider(session)
        self.shot = {option.name: number_box(*option.limits) for option in SHOT_NOISE_OPTIONS}
        self.summary, self.notes = plain_label(wrap=True), plain_label(wrap=True)
        self._hint = plain_label(_BOX_HINT, wrap=True, muted=True)
        self._plots = NoisePlots()
        self._shot_form = QWidget()
        form = QFormLayout(self._shot_form)
        form.setContentsMargins(0, 0, 0, 0)
        for option in SHOT_NOISE_OPTIONS:
            add_row(form, option.label, self.shot[option.name], option.tip)
            self.shot[option.name].valueChanged.connect(self._give_shot_noise)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        for widget in (self.origin, self.sigma, self._shot_form, self._hint, self.summary, self.notes):
            layout.addWidget(widget)
        layout.addWidget(self._plots, 1)

        self.origin.chosen.connect(self._choose_origin)
        self.sigma.changed.connect(lambda sigma: session.give_noise(sigma, live=True))
        for signal in (session.changed, session.result_arrived, box.toggled):
            signal.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _result(self) -> Result | None:
        """That of the first method in view, which says what noise it used."""
        names = [*(method.name for method in self._session.methods), NOISY]
        results = (self._session.results.get(name) for name in names)
        return next((result for result in results if result and result.noise), None)

    def _present_origin(self) -> str:
        given = self._session.given.get(self._session.channel)
        if self._box.active:
            return "box"
        if given is None:
            return "estimated"
        return "sigma" if isinstance(given, float) else "shot" if _is_shot_noise(given) else "box"

    def _choose_origin(self, origin: str) -> None:
        """What is typed starts from the noise that was last used."""
        result = self._result()
        self._box.set_active(origin == "box")
        if origin == "sigma":
            self.sigma.set_value(result.sigma or 0.0 if result else self.sigma.value())
            self._session.give_noise(self.sigma.value())
        elif origin == "shot":
            self._show_shot_noise(result and result.noise)
            self._give_shot_noise()
        elif origin == "estimated":
            self._session.give_noise(None)

    def _give_shot_noise(self) -> None:
        self._session.give_noise(shot_noise({name: box.value() for name, box in self.shot.items()}))

    def _show_shot_noise(self, noise: object) -> None:
        white = self._session.image.white if self._session.image else 255.0
        for name, box in self.shot.items():
            decimals = max(3, decimals_for(white) + 3) if name == "gain" else decimals_for(white) + 1
            usual = min(1.0, white / 255) if name == "gain" else 0.0
            value = getattr(noise, name) if _is_shot_noise(noise) else usual
            with QSignalBlocker(box):
                box.setDecimals(decimals)
                if name == "gain":
                    box.setMinimum(10.0**-decimals)
                if round(value, decimals) != box.value():
                    box.setValue(value)

    def _follow(self) -> None:
        session, origin, result = self._session, self._present_origin(), self._result()
        if not self.isVisible():
            return
        given = session.given.get(session.channel)
        self.origin.set_value(origin)
        self.origin.setVisible(not session.added)
        for widget, wanted in ((self.sigma, "sigma"), (self._shot_form, "shot")):
            widget.setVisible(origin == wanted and not session.added)
        self._hint.setVisible(self._box.active)
        if isinstance(given, float):
            self.sigma.follow(given)
        elif origin == "shot":
            self._show_shot_noise(given)
        self._describe(result, origin)

    def _describe(self, result: Result | None, origin: str) -> None:
        model = result.noise_model if result else None
        is_clean = model is not None and not model.sigma
        if is_clean and origin == "estimated" and not self._session.added:
            self.summary.setText(_CLEAN)
        else:
            introduction = "Added" if self._session.added else _INTRODUCTIONS[origin]
            description = result.noise.describe() if result and result.noise else ""
            self.summary.setText(description and f"{introduction}: {description[0].lower()}{description[1:]}")
        notes = result.notes if result else ()
        self.notes.setText("\n".join(f"• {note[0].upper()}{note[1:]}" for note in notes))
        self.notes.setVisible(bool(notes))
        opened = self._session.opened
        drawn = (None if is_clean else model, opened.levels.data if opened else (0.0, 255.0))
        if drawn != self._drawn:
            self._drawn = drawn
            self._plots.show_noise(*drawn)


def _is_shot_noise(noise: object) -> bool:
    """Importing the class would make the window wait for numba."""
    return hasattr(noise, "read_noise")
