"""Undo and redo, across images."""

from collections import deque
from dataclasses import dataclass, replace

from bayeslens.engine.landmarks.marks import Marks

UNDO_STEPS = 2000


@dataclass(frozen=True)
class Step:
    """One edit: the marks of some images before and after it. Successive steps of an equal `run` become one."""

    text: str
    before: dict[str, Marks]
    after: dict[str, Marks]
    face_index: int = 0
    run: object = None

    def reversed(self) -> "Step":
        return replace(self, before=self.after, after=self.before)


class History:
    """`done` and `undone` each end with the step that would be taken next."""

    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=UNDO_STEPS)
        self.undone: deque[Step] = deque()

    def add(self, step: Step) -> None:
        last = self.done[-1] if self.done and not self.undone else None
        if last and step.run is not None and (last.run, last.after.keys()) == (step.run, step.after.keys()):
            step = replace(step, before=self.done.pop().before)
        self.done.append(step)
        self.undone.clear()

    def forget(self, image: str) -> None:
        """Take an image out of every step, since its name now stands for another."""
        for steps in (self.done, self.undone):
            kept = [step if image not in step.after else _without(step, image) for step in steps]
            steps.clear()
            steps.extend(step for step in kept if step.after)


def _without(step: Step, image: str) -> Step:
    before, after = dict(step.before), dict(step.after)
    del before[image], after[image]
    return replace(step, before=before, after=after)
