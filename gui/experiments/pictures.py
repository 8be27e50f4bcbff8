"""A figure as a file: always on white and of one size, whatever the window looks like."""

import json
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from bayeslens.engine.experiments.description import Experiment, Table
from bayeslens.gui.experiments.figure import Figure
from bayeslens.gui.widgets.picture import from_qimage
from bayeslens.gui.widgets.theme import theme_palette

_SIZES = {1: QSize(760, 500), 2: QSize(1100, 460), 3: QSize(1380, 460), 4: QSize(1100, 760)}
_PNG_SCALE = 2


def record(table: Table) -> str:
    """The JSON that a picture carries. Of a folder it holds the name alone."""
    settings = {
        name: Path(value).name if name == "folder" else value for name, value in table.settings.items()
    }
    return json.dumps({"program": "BayesLens", "version": 1, "experiment": table.experiment, **settings})


def as_pixels(experiment: Experiment, table: Table) -> np.ndarray:
    image = QImage(_SIZES[len(experiment.panels)] * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    _paint(experiment, table, image)
    return from_qimage(image)


def as_svg(experiment: Experiment, table: Table) -> bytes:
    size, buffer, svg = _SIZES[len(experiment.panels)], QBuffer(), QSvgGenerator()
    svg.setOutputDevice(buffer)
    svg.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiX())
    svg.setSize(size)
    svg.setViewBox(QRectF(0, 0, size.width(), size.height()))
    svg.setTitle(experiment.title)
    svg.setDescription(record(table))
    _paint(experiment, table, svg)
    return bytes(buffer.data().data())


def _paint(experiment: Experiment, table: Table, device: QPaintDevice) -> None:
    figure = Figure(experiment)
    figure.setPalette(theme_palette(dark=False))
    figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    figure.resize(_SIZES[len(experiment.panels)])
    figure.show()
    for _ in range(2):  # Axes learn how much room their numbers need only by being painted.
        figure.show_table(table)
        figure.grab()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(figure.rect(), Qt.GlobalColor.white)
        for plot in figure.plots:
            for curve in plot.curves.values():
                curve.scatter.setExportMode(True, {"antialias": True})  # Shapes, not cached pixels.
            plot.scene().render(painter, QRectF(plot.geometry()), plot.sceneRect())
    figure.close()
    figure.deleteLater()
