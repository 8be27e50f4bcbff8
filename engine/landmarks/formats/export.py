"""Writing faces in another tool's format, and saying what that format could not hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bayeslens.engine.errors import BayesLensError, require_choice, require_integer
from bayeslens.engine.files import PathLike, explaining_os_errors, require_distinct_outputs, write_atomically
from bayeslens.engine.images import is_image_name
from bayeslens.engine.jobs import report
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats import FORMATS, SUFFIXES, WRITABLE, export_files
from bayeslens.engine.landmarks.formats.export_entries import writable_entries
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.wording import counted


class FilesExist(BayesLensError):
    """An export would replace files, and was not allowed to."""


@dataclass(frozen=True)
class Export:
    """What was written. `notes` names every face that was left out and every detail that was lost.

    `companions` are files that the other tool needs besides, such as YOLO's data.yaml.
    """

    files: list[Path]
    face_count: int
    notes: list[str]
    companions: list[Path] = field(default_factory=list)

    def summary(self) -> str:
        where = str(self.files[0])
        if self.files[1:]:
            where = f"{len(self.files):,} files in {export_files.common_folder(self.files)}"
        besides = f", with {some(path.name for path in self.companions)}" if self.companions else ""
        return f"Wrote {counted(self.face_count, 'face')} to {where}{besides}."


def write_landmarks(
    path: PathLike,
    annotations: Sequence[Annotation],
    format: str | None = None,
    *,
    scheme: Scheme | None = None,
    pts_origin: int = 1,
    overwrite: bool = False,
    always_name_points: bool = False,
    keep: Sequence[Path] = (),
) -> Export:
    """Export faces, without their suggestions. `format` is a key of `WRITABLE`; by default the suffix decides.

    `path` is a file, or a folder for formats that need several; the files then mirror the folders in each
    face's `image`. `scheme` supplies names and links. Formats that only count their points name them in a
    remark if the scheme is not the usual one for that count, or with `always_name_points`. No file in `keep`
    is replaced, even with `overwrite`.
    """
    target = Path(path)
    key = format or SUFFIXES.get(target.suffix.lower())
    if key is None:
        raise BayesLensError(
            f"The name {target} does not tell the format; choose one of {', '.join(WRITABLE)}."
        )
    if key in FORMATS and key not in WRITABLE:
        raise BayesLensError(f"The format {key} can be read, but not written.")
    require_choice("The format", key, WRITABLE)
    require_integer("The origin of .pts files", pts_origin, 0, 1)
    if is_image_name(target.name) and not target.is_dir():
        raise BayesLensError(f"{target} is the name of an image; choose another for the landmarks.")
    form = WRITABLE[key]
    assert form.writer
    entries, notes = writable_entries(annotations, form, scheme, always_name_points=always_name_points)
    if form.has_origin:
        entries = [replace(entry, points=entry.points + pts_origin) for entry in entries]
    with explaining_os_errors("write", target):
        files = export_files.arrange(entries, form, target)
        first = next(iter(files))
        companions = form.companions(
            entries, first if form.one_file_per == "set" else first.parent if target in files else target
        )
        if keep:
            require_distinct_outputs([*files, *companions], keep)
        further = (
            export_files.further_faces(files) if form.one_file_per == "face" and target not in files else []
        )
        if not overwrite and (
            existing := [str(file) for file in (*files, *companions, *further) if file.exists()]
        ):
            raise FilesExist(f"{some(existing, 3)} already exist{'' if existing[1:] else 's'}.")
        earlier = (
            []
            if form.one_file_per == "set" or target in files
            else export_files.others(target, [*files, *further], form)
        )
        for folder in dict.fromkeys(file.parent for file in files):
            folder.mkdir(parents=True, exist_ok=True)
    written = []
    for at, (file, group) in enumerate(files.items()):
        report(at / len(files), "Exporting landmarks")
        linked = export_files.linked(group, form, file.parent)
        write_atomically(file, form.writer(linked), overwrite=overwrite)
        written += linked
    for file, text in companions.items():
        write_atomically(file, text, overwrite=overwrite)
    with explaining_os_errors("write", target):
        for file in further:
            file.unlink()
    if further:
        notes.append(
            f"These files of faces that are no longer there were removed: {some(map(str, further))}."
        )
    if earlier:
        cause = "Their faces are not in this export, so delete them if they are out of date"
        notes.append(f"Earlier files were left as they are: {some(map(str, earlier))}. {cause}.")
    return Export(
        list(files), len(entries), [*notes, *filter(None, [form.advice(written)])], list(companions)
    )
