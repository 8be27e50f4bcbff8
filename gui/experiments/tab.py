"""The Experiments tab: choose an experiment, and it runs."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSplitter,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.experiments.description import Experiment, Table
from bayeslens.engine.files import write_atomically
from bayeslens.engine.images import write_image
from bayeslens.gui.experiments import pictures
from bayeslens.gui.experiments.figure import Figure
from bayeslens.gui.experiments.numbers import Numbers
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.tab import Tab, action_button, restore_splitter, saved_value
from bayeslens.gui.widgets.text import heading, plain_label, plain_tip
from bayeslens.gui.widgets.workspace import Workspace

_EXPORTS = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV table"}
_REDRAW_MS = 80


class ExperimentsTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.experiments: list[Experiment] = []
        self.table: Table | None = None
        self.figure: Figure | None = None
        self._values: dict[str, dict[str, Any]] = {}
        self._finished: dict[str, Table] = {}
        self._first_name, self._first_paths = "", list[Path]()
        self._loader = self.add_runner("catalogue", cancellable=False)
        self._runner, self._writer = (
            self.add_runner("experiment"),
            self.add_runner("export", cancellable=False),
        )
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self._run = self.add_action(
            "Experiment", "&Run", self.run, "F5", tip="Run the experiment with these settings"
        )
        self._cancel = self.add_action(
            "Experiment", "&Cancel", self.cancel_jobs, "Esc", tip="Stop, and keep what is drawn"
        )
        self._reset = self.add_action(
            "Experiment", "&Defaults", self._restore_defaults, tip="Go back to the default settings"
        )
        self.exports = {
            suffix: self.add_action(
                "File", f"Export {name}…", partial(self._export, suffix), "Ctrl+E" if suffix == ".png" else ()
            )
            for suffix, name in _EXPORTS.items()
        }
        self.list, self._form_area = QListWidget(), QScrollArea(widgetResizable=True)
        self.list.setSpacing(2)
        self.list.setWordWrap(True)
        self._title, self.look_for, self.status = heading(""), plain_label(wrap=True), plain_label(muted=True)
        self.numbers = Numbers()
        self._plots = QVBoxLayout()
        self._splitter = QSplitter(childrenCollapsible=False)
        self._lay_out()
        self.list.currentRowChanged.connect(self._choose)
        self._runner.busy_changed.connect(self._draw)
        self._writer.busy_changed.connect(self._draw)
        self._draw()

    @property
    def experiment(self) -> Experiment:
        return self.experiments[self.list.currentRow()]

    @property
    def form(self) -> OptionForm:
        form = self._form_area.widget()
        assert isinstance(form, OptionForm)
        return form

    def start(self, paths: Sequence[Path]) -> None:
        self._first_paths = list(paths)
        self._loader.submit(_load_experiments, self._list_experiments, text="Loading the experiments")

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Run the experiment in view on a folder or, if it takes none, the one on real images."""
        self._first_paths = list(paths)
        if self.experiments:
            takers = [each for each in (self.experiment, *self.experiments) if "folder" in each.defaults()]
            self._values[takers[0].name]["folder"] = str(paths[0].parent if paths[0].is_file() else paths[0])
            self.list.setCurrentRow(self.experiments.index(takers[0]))
            self._choose()

    def run(self) -> None:
        experiment, values = self.experiment, dict(self._values[self.experiment.name])
        self.banner.clear()
        self._finished.pop(experiment.name, None)
        self.table = None  # Before submitting, which redraws: it may be another experiment's.
        self._runner.submit(
            lambda: experiment.run(**values), self._finish, on_partial=self._grow, text=experiment.title
        )
        self._draw()

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("splitter", self._splitter.saveState())
        settings.setValue("experiment", self.experiment.name if self.experiments else self._first_name)

    def restore_state(self, settings: QSettings) -> None:
        restore_splitter(self._splitter, settings)
        self._first_name = saved_value(settings, "experiment", "")

    def _lay_out(self) -> None:
        def row(*items: Any) -> QHBoxLayout:
            layout = QHBoxLayout()
            for item in items:
                layout.addWidget(
                    item if isinstance(item, QWidget) else action_button(item), item is self.status
                )
            return layout

        def column(*items: QWidget | QHBoxLayout, growing: QWidget) -> QWidget:
            widget = QWidget()
            layout = QVBoxLayout(widget)
            layout.setContentsMargins(4, 0, 4, 0)
            for item in items:
                layout.addWidget(item, item is growing) if isinstance(item, QWidget) else layout.addLayout(
                    item
                )
            return widget

        plots, views = QWidget(), QTabWidget(tabPosition=QTabWidget.TabPosition.South)
        plots.setLayout(self._plots)
        self._plots.setContentsMargins(0, 0, 0, 0)
        self._form_area.setFrameShape(QScrollArea.Shape.NoFrame)
        views.addTab(plots, "Plot")
        views.addTab(self.numbers, "Numbers")
        self._splitter.addWidget(self.list)
        self._splitter.addWidget(
            column(self._title, self.look_for, views, row(self.status, *self.exports.values()), growing=views)
        )
        self._splitter.addWidget(
            column(
                heading("Settings"),
                self._form_area,
                row(self._run, self._cancel, self._reset),
                growing=self._form_area,
            )
        )
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([190, 810, 270])
        self.body.addWidget(self._splitter, 1)

    def _list_experiments(self, experiments: list[Experiment]) -> None:
        self.experiments = experiments
        self._values = {experiment.name: experiment.defaults() for experiment in experiments}
        for experiment in experiments:
            QListWidgetItem(experiment.title, self.list).setToolTip(plain_tip(experiment.look_for))
        names = list(self._values)
        self.list.setCurrentRow(names.index(self._first_name) if self._first_name in names else 0)
        if self._first_paths:
            self.open_paths(self._first_paths)

    def _choose(self) -> None:
        experiment = self.experiment
        values, finished = self._values[experiment.name], self._finished.get(experiment.name)
        self._title.setText(experiment.title)
        self.look_for.setText(experiment.look_for)
        self._form_area.setWidget(OptionForm(experiment.settings, values))
        self.form.changed.connect(partial(self._change, values))
        if self.figure:
            self.figure.hide()
            self.figure.deleteLater()
        self.figure = Figure(experiment)
        self._plots.addWidget(self.figure)
        if finished and finished.settings == values:
            self.table = finished
            self.banner.clear()
            self._runner.cancel()
            self._draw()
        else:
            self.run()

    def _change(self, values: dict[str, Any], name: str, value: object) -> None:
        values[name] = value
        self.run()

    def _restore_defaults(self) -> None:
        self._values[self.experiment.name] = self.experiment.defaults()
        self._choose()

    def _grow(self, table: Table) -> None:
        self.table = table
        if not self._redraw.isActive():
            self._redraw.start()

    def _finish(self, table: Table) -> None:
        self.table = self._finished[table.experiment] = table

    def _draw(self) -> None:
        table, running = self.table, self._runner.busy
        if self.figure:
            self.figure.show_table(table)
        self.numbers.show_table(table)
        complete = table is not None and table is self._finished.get(table.experiment)
        self.status.setText(
            "Running…" if running else "" if complete or not self.experiments else "Stopped before the end"
        )
        self._cancel.setEnabled(running)
        self._run.setEnabled(bool(self.experiments) and not running)
        self._reset.setEnabled(bool(self.experiments))
        for action in self.exports.values():
            action.setEnabled(table is not None and not running and not self._writer.busy)

    def _export(self, suffix: str) -> None:
        experiment, table = self.experiment, self.table
        path = table and dialogs.choose_save_path(
            self, "Export", experiment.name + suffix, {suffix: _EXPORTS[suffix]}
        )
        if not (table and path):
            return
        if suffix == ".csv":
            write = partial(table.write, path)
        elif suffix == ".svg":
            write = partial(write_atomically, path, pictures.as_svg(experiment, table))
        else:
            write = partial(
                write_image, path, pictures.as_pixels(experiment, table), description=pictures.record(table)
            )
        self._writer.submit(write, lambda _: self.say(f"Saved {path}"))


def _load_experiments() -> list[Experiment]:
    from bayeslens.engine.experiments.catalogue import EXPERIMENTS

    return list(EXPERIMENTS.values())
