"""What the user has chosen to learn from, and the background work that turns it into restorers."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import DEFAULT_SIZE, Size
from bayeslens.engine.faces.datasets.degradations import Step
from bayeslens.engine.faces.datasets.drawn import draw_faces
from bayeslens.engine.faces.datasets.loading import FaceLoader
from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.workflow.study import Study, experiment_study, real_study
from bayeslens.engine.jobs import stage

EXPERIMENT, REAL = "experiment", "real"
CLEAN, DEGRADED = "clean", "degraded"
ROLES = {EXPERIMENT: (EXPERIMENT,), REAL: (CLEAN, DEGRADED)}


@dataclass(frozen=True)
class Setup:
    """The three folders are named for their roles. An experiment without one uses the drawn faces."""

    mode: str = EXPERIMENT
    experiment: Path | None = None
    clean: Path | None = None
    degraded: Path | None = None
    steps: tuple[Step, ...] = (("threshold", 50.0),)
    split: int = 0
    size: Size = DEFAULT_SIZE
    colour: bool = True
    different_people: bool = False

    @property
    def folders(self) -> dict[str, Path | None]:
        """Those that the mode uses, by role."""
        return {role: getattr(self, role) for role in ROLES[self.mode]}

    def study(self, sets: dict[str, FaceSet]) -> Study:
        if self.mode == EXPERIMENT:
            return experiment_study(sets[EXPERIMENT], self.steps, seed=self.split)
        return real_study(sets[CLEAN], sets[DEGRADED], different_people=self.different_people)


class Library:
    """Loads the sets of one setup after another, on one thread, reusing the faces that have not changed."""

    def __init__(self) -> None:
        self._loaders = {role: FaceLoader() for roles in ROLES.values() for role in roles}
        self._drawn = lru_cache(2)(draw_faces)

    def load(self, setup: Setup) -> tuple[dict[str, FaceSet], dict[str, str]]:
        """By role: the sets that loaded, and why the other chosen folders did not."""
        sets, problems = {}, {}
        for at, (role, folder) in enumerate(setup.folders.items()):
            with stage(at / len(setup.folders), (at + 1) / len(setup.folders)):
                try:
                    if folder:
                        sets[role] = self._loaders[role].load(folder, size=setup.size, colour=setup.colour)
                    elif role == EXPERIMENT:
                        sets[role] = self._drawn(size=setup.size)
                except BayesLensError as error:
                    problems[role] = str(error)
        return sets, problems
