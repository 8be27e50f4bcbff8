"""Suggesting points for a whole tree, which the window and the command share."""

from dataclasses import dataclass, field

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint, parallel_map, publish, report, silent, thread_count
from bayeslens.engine.landmarks.annotation import Annotation, Status
from bayeslens.engine.landmarks.learning.assist import with_found
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.notes import FailureNote, some
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.view import read_view
from bayeslens.engine.wording import counted

_IMAGES_A_THREAD = 4  # Between two rounds of saving.


@dataclass
class Suggested:
    """How many faces wait to be accepted, in how many images, and the images that have no face at all."""

    faces: int = 0
    images: int = 0
    empty: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> str:
        waiting = (
            f"Suggested {counted(self.faces, 'face')} in {counted(self.images, 'image')}."
            if self.faces
            else "There was nothing to suggest."
        )
        return f"{waiting} No face was found in {some(self.empty, 5)}." if self.empty else waiting


def suggest_folder(folder: LandmarkFolder, model: FolderModel) -> Suggested:
    """Store suggestions for every face that is found and not dismissed. Nobody's points are changed.

    It publishes each image's name with its `Marks`. What was stored stays if it is cancelled.
    """
    if not (model.uses_detector or model.eye_finder):
        raise BayesLensError(
            f"Nothing is known yet of where the points of {model.scheme.name} lie. Finish a few faces first."
        )

    def find(image: str) -> list[Annotation] | BayesLensError:
        try:
            return model.find(read_view(folder.path / image).pixels)
        except BayesLensError as error:
            return error

    def store(image: str, found: list[Annotation]) -> Marks:
        saved = folder.save_suggestions(
            image, model.scheme, lambda marks: with_found(marks, found, model, filling=True)
        )
        if saved.warning and saved.warning not in result.notes:
            result.notes.append(saved.warning)
        return saved.marks

    result, size = Suggested(), _IMAGES_A_THREAD * thread_count()
    for start in range(0, len(folder.images), size):
        report(start / len(folder.images), "Suggesting points")
        batch = folder.images[start : start + size]
        with silent():
            founds = parallel_map(find, batch)
        for image, found in zip(batch, founds, strict=True):
            checkpoint()
            try:
                if isinstance(found, BayesLensError):
                    raise found
                marks = store(image, found)
            except BayesLensError as error:
                result.notes.append(FailureNote(error))
                continue
            waiting = sum(face.located.any() and not face.finished for face in marks.faces)
            result.faces, result.images = result.faces + int(waiting), result.images + bool(waiting)
            result.empty += [image] * (marks.status == Status.UNTOUCHED)
            publish((image, marks))
    result.notes = list(dict.fromkeys(result.notes))
    return result
