"""Which values the panes show as black and as white."""

from PySide6.QtCore import QObject, Signal

from bayeslens.gui.denoise.session import Session


class Levels(QObject):
    """Levels set by hand hold for their channel, through all images with the same white."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        #: True stretches every image, False none, and None those that need it.
        self._stretch: bool | None = None
        self._by_hand: dict[tuple[float, int], tuple[float, float]] = {}

    @property
    def values(self) -> tuple[float, float]:
        """In the image's own units."""
        opened = self._session.opened
        if opened is None:
            return 0.0, 255.0
        white = opened.image.white
        if by_hand := self._by_hand.get((white, self._session.channel)):
            return by_hand
        if self._stretch is None:
            return opened.levels.start
        return opened.levels.data if self._stretch else (0.0, white)

    def set_values(self, black: float, white: float) -> None:
        if image := self._session.image:
            self._by_hand[image.white, self._session.channel] = black, white
            self.changed.emit()

    def set_stretch(self, stretch: bool) -> None:
        """Show the range of each image's data, or the whole range from 0 to its white."""
        self._stretch = stretch
        self._by_hand.clear()
        self.changed.emit()
