"""What the tab remembers of its setup and its options between runs."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QSettings

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.datasets.degradations import parse_degradation
from bayeslens.engine.faces.workflow.options import PhotoOptions
from bayeslens.engine.faces.workflow.setup import CLEAN, DEGRADED, EXPERIMENT, ROLES, Setup
from bayeslens.gui.restore.setup_panel import SIZES
from bayeslens.gui.widgets.tab import saved_folder, saved_value

# The strength and the enlargement suit certain photos, so each run starts from their defaults.
_REMEMBERED = ("denoise_rest", "crops")


def save_setup(settings: QSettings, setup: Setup) -> None:
    settings.setValue("degradation", ",".join(f"{name}={strength}" for name, strength in setup.steps))
    settings.setValue("height", setup.size[0])
    for name in ("mode", "colour", "different_people"):
        settings.setValue(name, getattr(setup, name))
    for role in (EXPERIMENT, CLEAN, DEGRADED):
        settings.setValue(f"{role}_folder", str(getattr(setup, role) or ""))


def saved_setup(settings: QSettings, default: Setup) -> Setup:
    height = saved_value(settings, "height", 0)
    setup = replace(
        default,
        mode=saved_value(settings, "mode", default.mode, ROLES),
        experiment=saved_folder(settings, f"{EXPERIMENT}_folder"),
        clean=saved_folder(settings, f"{CLEAN}_folder"),
        degraded=saved_folder(settings, f"{DEGRADED}_folder"),
        size=next((size for size in SIZES if size[0] == height), default.size),
        colour=saved_value(settings, "colour", default.colour),
        different_people=saved_value(settings, "different_people", default.different_people),
    )
    with suppress(BayesLensError):
        setup = replace(setup, steps=tuple(parse_degradation(saved_value(settings, "degradation", ""))))
    return setup


def save_options(settings: QSettings, options: PhotoOptions) -> None:
    for name in _REMEMBERED:
        settings.setValue(name, getattr(options, name))


def saved_options(settings: QSettings) -> PhotoOptions:
    return PhotoOptions(**{name: saved_value(settings, name, False) for name in _REMEMBERED})
