"""What the user has chosen to learn from, and reading it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import DEFAULT_SIZE, Size
from bayeslens.engine.faces.datasets.degradations import Step
from bayeslens.engine.faces.datasets.drawn import draw_faces
from bayeslens.engine.faces.datasets.loading import FaceLoader
from bayeslens.engine.faces.datasets.people import people_by_pattern
from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.limits import MIN_PEOPLE
from bayeslens.engine.faces.workflow.study import Study, experiment_study, real_study
from bayeslens.engine.jobs import in_stages
from bayeslens.engine.landmarks.notes import some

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
    #: A regular expression that finds the person in an image's relative path.
    person_pattern: str | None = None

    @property
    def folders(self) -> dict[str, Path | None]:
        """Those that the mode uses, by role."""
        return {role: getattr(self, role) for role in ROLES[self.mode]}

    def study(self, sets: dict[str, FaceSet]) -> Study:
        if self.mode == EXPERIMENT:
            return experiment_study(sets[EXPERIMENT], self.steps, seed=self.split)
        return real_study(sets[CLEAN], sets[DEGRADED], different_people=self.different_people)


class SetReader:
    """Reads the sets of one setup after another, on one thread, reusing the faces that have not changed."""

    def __init__(self) -> None:
        self._loaders = {role: FaceLoader() for roles in ROLES.values() for role in roles}
        self._drawn = lru_cache(2)(draw_faces)

    def read(self, setup: Setup) -> tuple[dict[str, FaceSet], list[str]]:
        """The sets that could be read, by role, and a sentence for each thing that keeps them from being used."""
        sets, obstacles = {}, []
        for (role, folder), step in in_stages(list(setup.folders.items())):
            try:
                with step:
                    if folder or role == EXPERIMENT:
                        sets[role] = self._read(setup, role, folder)
            except BayesLensError as error:
                obstacles.append(str(error))
        return sets, list(dict.fromkeys(obstacles + _problems_with_people(setup, sets)))

    def _read(self, setup: Setup, role: str, folder: Path | None) -> FaceSet:
        if folder:
            faces = self._loaders[role].load(
                folder, size=setup.size, colour=setup.colour, find=setup.mode == REAL
            )
        else:
            faces = self._drawn(size=setup.size)
        if setup.person_pattern:
            return faces.regrouped(people_by_pattern(faces.names, setup.person_pattern))
        return faces


def _problems_with_people(setup: Setup, sets: dict[str, FaceSet]) -> list[str]:
    if setup.mode == EXPERIMENT:
        return []
    problems = [
        f"{setup.folders[role]} must show at least {MIN_PEOPLE} people, not {faces.people}: "
        f"{'mark the faces that were not found' if faces.unmarked else 'add photos of other people'}, "
        "or correct who is who."
        for role, faces in sets.items()
        if faces.people < MIN_PEOPLE
    ]
    if len(sets) < 2 or setup.different_people:
        return problems
    if both := sorted(set(sets[CLEAN].subjects) & set(sets[DEGRADED].subjects)):
        problems.append(
            f"{setup.clean} and {setup.degraded} must show different people, but both have {some(both)}: take each "
            "out of one folder or, if they only share a name, tick “Same name, other person” (--different-people)."
        )
    return problems
