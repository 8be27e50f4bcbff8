"""The View menu: zoom, what the panes show of their images, and the side panel."""

from collections.abc import Callable
from functools import partial

from bayeslens.gui.denoise.inspector import Inspector
from bayeslens.gui.denoise.looks import LOOKS
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets.tab import Tab

_ZOOM_STEP = 1.5


class ViewCommands:
    def __init__(
        self, tab: Tab, viewer: Viewer, inspector: Inspector, show_page: Callable[[str], None]
    ) -> None:
        add = partial(tab.add_action, "View")

        def zoom(factor: float) -> None:
            viewer.lead_view.set_zoom(viewer.lead_view.zoom() * factor)

        def flicker() -> None:
            tab.setFocus()  # So that the key's release comes there.
            viewer.set_flickering(not viewer.flickering)

        whole = "Show the whole image. The wheel zooms, and a drag pans."
        add("&Fit", viewer.grid.link.fit, ["0", "Ctrl+0"], tip=whole)
        add("Actual &pixels", lambda: viewer.lead_view.set_zoom(1), ["1", "Ctrl+1"])
        add("Zoom &in", partial(zoom, _ZOOM_STEP), ["+", "="])
        add("Zoom &out", partial(zoom, 1 / _ZOOM_STEP), "-")
        tab.add_separator("View")
        self.looks = {
            look: add(text, partial(viewer.set_look, look), key, tip=tip)
            for (look, (text, tip)), key in zip(LOOKS.items(), "IERD", strict=True)
        }
        add("&Levels and histogram", lambda: show_page("levels"), "L")
        tab.add_separator("View")
        split = "Two results in one pane, split by a line that you drag"
        self.wipe = add("&Wipe", viewer.set_wiping, "W", icon="wipe", checkable=True, tip=split)
        held = "While the key is down, every pane shows the first pane's image"
        add("Flic&ker (hold)", flicker, "F", tip=held).setAutoRepeat(False)
        self.side_panel = add("&Side panel", inspector.setVisible, "S", checkable=True)
        self.side_panel.setChecked(True)
