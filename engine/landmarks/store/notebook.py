"""Collecting what was found amiss in a tree."""

from collections.abc import Iterable

from bayeslens.engine.landmarks.notes import some, summarised


class Notebook:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self._notes: dict[str, dict[str, None] | None] = {}

    def add(self, *notes: str) -> None:
        for note in notes:
            self._notes.setdefault(note)

    def name(self, sentence: str, names: Iterable[str]) -> None:
        """Add names to those that go in place of the last "{}" of the sentence."""
        if found := dict.fromkeys(names):
            listed = self._notes.setdefault(sentence, {})
            assert listed is not None
            listed.update(found)

    def sentences(self) -> list[str]:
        return summarised(
            note if names is None else some(list(names)).join(note.rsplit("{}", 1))
            for note, names in list(self._notes.items())
        )
