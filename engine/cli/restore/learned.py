"""The restore command with a camera that is learned or loaded."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from bayeslens.engine.cli.console import complain, prepare_output, say
from bayeslens.engine.cli.flags import flag_values
from bayeslens.engine.cli.restore.arguments import DRAWN, parse_size
from bayeslens.engine.cli.restore.photos import named_photos, outputs_for, photo_outputs, write_photos
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import DEFAULT_SIZE
from bayeslens.engine.faces.datasets import london
from bayeslens.engine.faces.datasets.degradations import parse_degradation
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.fitting import fit_compared
from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.photos import AlignedFace
from bayeslens.engine.faces.restorer import ASKED_FOR, CAVEAT, Restorer
from bayeslens.engine.faces.storage.files import load_restorer, save_restorer
from bayeslens.engine.faces.workflow.export import (
    Face,
    LazyPhotoRestorer,
    cut_face,
    export_faces,
    output_names,
)
from bayeslens.engine.faces.workflow.scores import compare, mean_scores, result_titles, write_scores
from bayeslens.engine.faces.workflow.setup import EXPERIMENT, REAL, SetReader, Setup
from bayeslens.engine.faces.workflow.sheet import SHEET_FACES, contact_sheet
from bayeslens.engine.faces.workflow.study import DRAWN_FACES_ONLY, Study
from bayeslens.engine.faces.workflow.whole import Photo, photos_of
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.images import Output, format_of, open_image, write_image
from bayeslens.engine.jobs import silent, stage
from bayeslens.engine.wording import counted


def restore(arguments: argparse.Namespace) -> int:
    """Everything that can be refused is, before the fitting starts."""
    method, options = arguments.method or RESTORERS.default.name, flag_values(arguments, RESTORERS.options)
    _prepare_reports(arguments)
    photos = named_photos(arguments)
    with stage(0, 0.25):
        study = None if arguments.load else _study(arguments)
    if study and photos and not study.takes_photos(method):
        raise BayesLensError(
            f"{DRAWN_FACES_ONLY}: give --clean and --degraded, or insist with --method camera."
        )
    faces: Sequence[Face] = photos or (study.faces if study else ())
    whole = photos_of(face for face in faces if isinstance(face, FaceInPhoto)) if arguments.whole else []
    outputs = _planned_outputs(arguments, faces, whole, study)

    photo_restorer: LazyPhotoRestorer
    if study:
        with stage(0.25, 0.8):
            restorer = study.sets.fit(RESTORERS[method], **options)
        with silent():
            compared = (
                dict(fit_compared(study.sets, options)) if arguments.sheet or arguments.experiment else {}
            )
        compared[method], photo_restorer = restorer, partial(study.photo_restorer, restorer)
    else:
        loaded = load_restorer(arguments.load)
        restorer, photo_restorer = loaded.restorer, lambda: loaded
        compared = {restorer.method: restorer}
    say(f"Method: {restorer.method}." + ("" if restorer.reason == ASKED_FOR else f" {restorer.reason}"))

    with silent():
        if arguments.save:
            save_restorer(arguments.save, photo_restorer())
        if study and arguments.experiment:
            _report_scores(arguments, study, compared)
        if arguments.sheet:
            shown = _aligned(faces[:SHEET_FACES], photo_restorer, (lambda _: None) if outputs else complain)
            synthetic = bool(study and study.clean.synthetic and not photos)
            write_image(arguments.sheet, contact_sheet(compare(compared, shown), synthetic=synthetic))
    failed = False
    if outputs and whole:
        with stage(0.8, 1):
            failed = write_photos(arguments, whole, outputs, photo_restorer())
    elif outputs:
        with stage(0.8, 1):
            report = export_faces(faces, outputs, restorer, photo_restorer, complain, complain)
        failed = bool(report.problems)
        say(f"Wrote {len(report.written)} of {counted(len(outputs), 'face')} to {arguments.output}.")
    say(CAVEAT)
    return int(failed)


def _prepare_reports(arguments: argparse.Namespace) -> None:
    reports = [arguments.sheet, arguments.scores, arguments.save]
    require_distinct_outputs(reports, [arguments.load])
    for path in filter(None, reports):
        prepare_output(path, arguments.overwrite)
    if arguments.sheet:
        format_of(arguments.sheet)


def _london() -> Path:
    manifest, folder = london.london_manifest(), london.london_folder()
    say(f"The London faces are from {london.CREDIT}")
    return folder if manifest.is_in(folder) else london.download(manifest, folder)


def _study(arguments: argparse.Namespace) -> Study:
    offered = _london() if arguments.london else None
    setup = Setup(
        mode=EXPERIMENT if arguments.experiment else REAL,
        experiment=offered if arguments.experiment is DRAWN else arguments.experiment,
        clean=arguments.clean or offered,
        degraded=arguments.degraded,
        steps=tuple(parse_degradation(arguments.degradation or "threshold")),
        split=arguments.seed or 0,
        size=DEFAULT_SIZE if arguments.size is None else parse_size(arguments.size),
        colour=not arguments.grey,
        different_people=arguments.different_people,
        person_pattern=arguments.person,
    )
    sets, obstacles = SetReader().read(setup)
    for role, faces in sets.items():
        for problem in faces.problems:
            complain(problem)
        say(f"{setup.folders[role] or DRAWN}: {faces.summary()}")
    if obstacles:
        raise BayesLensError(" ".join(obstacles))
    return setup.study(sets)


def _planned_outputs(
    arguments: argparse.Namespace, faces: Sequence[Face], whole: Sequence[Photo], study: Study | None
) -> list[Output]:
    outputs = []
    if arguments.output:
        outputs = photo_outputs(arguments, whole) if whole else outputs_for(arguments, output_names(faces))
    sources: Sequence[Face | Photo] = whole or faces
    pairs = [
        (source.path, output.path)
        for source, output in zip(sources, outputs, strict=False)
        if not isinstance(source, AlignedFace)
    ]
    read = [*faces, *study.clean.sources, *study.degraded.sources] if study else faces
    others = {face.path for face in read if isinstance(face, FaceInPhoto)} - {source for source, _ in pairs}
    unpaired = [] if pairs else [output.path for output in outputs]
    reports = [arguments.sheet, arguments.scores, arguments.save]
    require_distinct_outputs([*reports, *unpaired], [arguments.load, *others], pairs=pairs)
    for output in outputs:
        output.refuse_existing()
    return outputs


def _report_scores(arguments: argparse.Namespace, study: Study, restorers: Mapping[str, Restorer]) -> None:
    results = compare(restorers, [face for face in study.faces if isinstance(face, AlignedFace)])
    for name, (psnr, ssim) in mean_scores(results).items():
        say(f"{result_titles()[name]:<11} {psnr:6.2f} dB   SSIM {ssim:.3f}")
    if arguments.scores:
        write_scores(arguments.scores, results)


def _aligned(
    faces: Sequence[Face], photo_restorer: LazyPhotoRestorer, on_failed: Callable[[str], None]
) -> list[AlignedFace]:
    aligned = []
    for face in faces:
        try:
            aligned.append(
                face
                if isinstance(face, AlignedFace)
                else cut_face(photo_restorer(), face, open_image(face.path))
            )
        except BayesLensError as error:
            on_failed(str(error) if face.name in str(error) else f"{face.name}: {error}")
    if not aligned:
        raise BayesLensError(
            "None of the first images shows a face that can be used, so there is no contact sheet."
        )
    return aligned
