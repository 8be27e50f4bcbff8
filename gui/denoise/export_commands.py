"""The commands that write files from the panes, and when each of them applies."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.gui.denoise.exports import Exports, these_images
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.browser import Browser
from bayeslens.gui.widgets.tab import Tab
from bayeslens.gui.widgets.text import menu_text

_EXACT_TIP = "Exactly what the methods get, as floats, for another tool to denoise"


class ExportCommands(QObject):
    def __init__(
        self,
        tab: Tab,
        session: Session,
        exports: Exports,
        browser: Browser,
        save_comparison: Callable[[], None],
    ) -> None:
        super().__init__(tab)
        self._session, self._exports, self._browser = session, exports, browser
        add = partial(tab.add_action, "File")
        self.result = add(
            "", lambda: exports.result(exports.best_method(bool(session.added)).name), "Ctrl+E", icon="export"
        )
        #: By whether it adds noise.
        self.batches = {
            adding: add(
                "",
                lambda adding=adding: exports.every_image(browser.files, browser.source, adding),
                icon="denoise",
            )
            for adding in (False, True)
        }
        self.figure = add(
            "Export a &figure…",
            exports.figure.ask,
            "Ctrl+Shift+E",
            icon="figure",
            tip="The panes as a figure for print, with a preview",
        )
        self._scores = add(
            "Export the sco&res…", exports.scores, tip="Noise level, PSNR, SSIM and time, as CSV"
        )
        self._input = add("Export the &noisy input…", lambda: exports.result(NOISY), tip=_EXACT_TIP)
        self._inputs = add("", lambda: exports.noisy_inputs(browser.files), tip=_EXACT_TIP)
        self._save = add(
            "Save the &comparison…",
            save_comparison,
            "Ctrl+S",
            tip="The image, noise, settings, panes and zoom, to open again",
        )
        self.actions = [self.result, *self.batches.values(), self.figure, self._scores]
        self.actions += [self._input, self._inputs, self._save]

    def follow(self, shown: bool) -> None:
        """They are `shown` only with the panes."""
        session, exports, count = self._session, self._exports, len(self._browser.files)
        adding, idle, ready = bool(session.added), not exports.runner.busy, exports.ready
        best, is_stack = exports.best_method(adding), session.image is not None and session.image.is_stack
        what = f"{best.title} result{' of the whole stack' * is_stack}{', after added noise' * adding}"
        self.result.setText(f"&Export the {menu_text(what)}…")
        self._inputs.setText(f"Export the noisy &inputs of {these_images(count)}…")
        for adds, action in self.batches.items():
            action.setText(f"{menu_text(exports.describe_batch(count, adds))}…")
        hidden = {self.batches[True]: not adding, self._inputs: not adding or count < 2}
        enabled = {
            self.result: session.is_final(best.name),
            self.figure: ready,
            self._scores: ready,
            self._input: session.is_final(NOISY),
            self._save: session.image is not None,
        }
        for action in self.actions:
            action.setVisible(shown and count > 0 and not hidden.get(action))
            action.setEnabled(idle and enabled.get(action, self._browser.complete and count > 0))
