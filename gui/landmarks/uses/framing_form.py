"""The controls that say where faces lie in a picture."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QSettings

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.eye_places import DEFAULT_SIZE
from bayeslens.engine.landmarks.analysis.framing import FRAMING_OPTIONS, MAX_SIDE, MIN_SIDE, Framing
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.options import Option, default_values
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.tab import saved_value

_NATURAL = Option(
    "natural", "Keep the resolution", False, "Make the picture as large as the faces are in their photos."
)
_SIDES = tuple(
    Option(
        name,
        name.title(),
        side,
        f"The picture's {name}.",
        (MIN_SIDE, MAX_SIDE),
        unit="px",
        only_with=("natural", (False,)),
    )
    for name, side in zip(("height", "width"), DEFAULT_SIZE, strict=True)
)


class FramingForm(OptionForm):
    """It remembers the user's choices in the settings, under `name`."""

    def __init__(
        self, settings: QSettings, name: str, defaults: Mapping[str, Any], more: Sequence[Option] = ()
    ) -> None:
        options = [*FRAMING_OPTIONS, _NATURAL, *_SIDES, *more]
        values = default_values(options) | dict(defaults)
        for option in options:
            with suppress(BayesLensError):
                value = saved_value(settings, f"Uses/{name}/{option.name}", values[option.name])
                option.check(value, {})
                values[option.name] = value
        super().__init__(options, values)

        def remember() -> None:
            for key, value in self.values().items():
                settings.setValue(f"Uses/{name}/{key}", value)

        self.changed.connect(remember)
        self.controls["margin"].setSingleStep(10)
        self.controls["margin"].setSuffix("%")
        for key in ("by", "frame"):
            self.controls[key].setMinimumContentsLength(8)
            self.controls[key].setSizeAdjustPolicy(
                self.controls[key].SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )

    def framing(self, scheme: Scheme) -> Framing:
        """The rows that mean nothing without eyes are shown only for a scheme that has them."""
        for key in ("by", "frame"):
            self._form.setRowVisible(self.controls[key], scheme.eyes is not None)
        values = self.values()
        size = None if values["natural"] else (values["height"], values["width"])
        return Framing(size, values["by"], values["frame"], values["margin"])

    def show_size(self, size: tuple[int, int]) -> None:
        """Say what size the faces' resolution came to."""
        self.set_values({"height": size[0], "width": size[1]})
