"""The Experiments tab: choose an experiment, and it runs."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.experiments.description import Experiment, Table
from bayeslens.gui.experiments.numbers import Numbers
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton, MainButton
from bayeslens.gui.widgets.charts import ChartsView
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.figure_dialog import FigureDialog
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.pages import Pages
from bayeslens.gui.widgets.tab import Tab, restore_splitter, saved_value
from bayeslens.gui.widgets.text import heading, plain_label, plain_tip
from bayeslens.gui.widgets.workspace import Workspace

_REDRAW_MS = 80


class ExperimentsTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.experiments: list[Experiment] = []
        self.table: Table | None = None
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
        self._add_actions()
        self.list, self._form_area = QListWidget(), QScrollArea(widgetResizable=True)
        self.list.setSpacing(2)
        self.list.setWordWrap(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self._title, self.look_for, self.status = heading(""), plain_label(wrap=True), plain_label(muted=True)
        self.figure, self.numbers, self._views = ChartsView(), Numbers(), Pages()
        self.empty = EmptyState("experiments", "")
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

    @cached_property
    def figure_dialog(self) -> FigureDialog:
        dialog = FigureDialog(self, self._writer)
        dialog.saved.connect(self.say)
        return dialog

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

    def show_experiment(self, name: str) -> None:
        self._first_name = name
        if self.experiments:
            self.list.setCurrentRow(list(self._values).index(name))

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

    def _add_actions(self) -> None:
        add = partial(self.add_action, "Experiment")
        self._run = add("&Run", self.run, "F5", tip="Run the experiment with these settings", icon="run")
        self._cancel = add("&Cancel", self.cancel_jobs, "Esc", tip="Stop, and keep what is drawn")
        self._reset = add(
            "&Defaults", self._restore_defaults, tip="Go back to the default settings", icon="reset"
        )
        add = partial(self.add_action, "File")
        self.export_figure = add(
            "&Export a figure…",
            self._export_figure,
            "Ctrl+E",
            tip="Save the plots as PDF, SVG or PNG",
            icon="figure",
        )
        self.export_table = add(
            "Export the &table…", self._export_table, tip="Save the numbers as CSV", icon="table"
        )

    def _lay_out(self) -> None:
        self._form_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self._views.addTab(self.figure, "Plot")
        self._views.addTab(self.numbers, "Numbers")
        self._views.setCornerWidget(self.status)
        self.empty.cover(self._views)
        self._run_button, self._reset_button = ActionButton(self._run), ActionButton(self._reset)
        top, settings = QHBoxLayout(), QHBoxLayout()
        top.addWidget(self._title, 1)
        for button in (self._run_button, ActionButton(self.export_table), MainButton(self.export_figure)):
            top.addWidget(button)
        settings.addWidget(heading("Settings"), 1)
        settings.addWidget(self._reset_button)
        policy = self._reset_button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._reset_button.setSizePolicy(policy)
        self._splitter.addWidget(self.list)
        for header, widgets in ((top, (self.look_for, self._views)), (settings, (self._form_area,))):
            column = QVBoxLayout(holder := QWidget())
            column.setContentsMargins(6, 0, 4, 0)
            column.addLayout(header)
            for widget in widgets:
                column.addWidget(widget, int(widget is widgets[-1]))
            self._splitter.addWidget(holder)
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
        table, running, loaded = self.table, self._runner.busy, bool(self.experiments)
        if loaded:
            self.figure.show_charts(self.experiment.charts(table))
        self.numbers.show_table(table)
        complete = table is not None and table is self._finished.get(table.experiment)
        stopped = loaded and not running and not complete
        self.status.setText("Stopped before the end" if stopped else "")
        self.empty.setVisible(table is None and not running)
        if loaded:
            self.empty.set_message("Nothing to show yet", "Press Run, or change a setting.")
        else:
            self.empty.set_message("Loading the experiments…")
        self._cancel.setEnabled(running)
        self._run.setEnabled(loaded and not running)
        self._run_button.setVisible(stopped)
        self._reset.setEnabled(loaded and self._values[self.experiment.name] != self.experiment.defaults())
        self._reset_button.setVisible(self._reset.isEnabled())
        for action in (self.export_figure, self.export_table):
            action.setEnabled(table is not None and not running and not self._writer.busy)

    def _export_figure(self) -> None:
        self.figure_dialog.ask(self.experiment.charts(self.table), self.experiment.name)

    def _export_table(self) -> None:
        table, name = self.table, f"{self.experiment.name}.csv"
        if table and (path := dialogs.choose_save_path(self, "Export the table", name, {".csv": "CSV"})):
            self._writer.submit(partial(table.write, path), lambda _: self.say(f"Saved {path}"))


def _load_experiments() -> list[Experiment]:
    from bayeslens.engine.experiments.catalogue import EXPERIMENTS

    return list(EXPERIMENTS.values())
