"""The restore command on whole photos, and the steps that it shares with learning a camera."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from bayeslens.engine.cli.console import complain, say
from bayeslens.engine.cli.flags import flag_values
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.export_options import export_options
from bayeslens.engine.faces.alignment import eyes_in_order
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.photos import PhotoRestorer
from bayeslens.engine.faces.restorer import CAVEAT
from bayeslens.engine.faces.whole.restoring import RestoredPhoto
from bayeslens.engine.faces.workflow.options import PHOTO_OPTIONS, PhotoOptions, photo_options
from bayeslens.engine.faces.workflow.whole import Photo, export_photos, output_names, photos_of, summary
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.images import Output, list_inputs, plan_outputs


def restore(arguments: argparse.Namespace) -> int:
    photos = photos_of(named_photos(arguments))
    outputs = photo_outputs(arguments, photos)
    require_distinct_outputs(
        [], pairs=[(photo.path, output.path) for photo, output in zip(photos, outputs, strict=True)]
    )
    failed = write_photos(arguments, photos, outputs, None)
    say(CAVEAT)
    return int(failed)


def named_photos(arguments: argparse.Namespace) -> list[FaceInPhoto]:
    images = []
    if arguments.inputs:
        listing = list_inputs(arguments.inputs)
        images = listing.images
        if note := listing.note():
            complain(note)
    if not arguments.eyes:
        return [FaceInPhoto(image.root, image.name) for image in images]
    if len(images) != 1:
        raise BayesLensError(f"--eyes is for one image, and there are {len(images)}.")
    eyes = eyes_in_order(arguments.eyes[:2], arguments.eyes[2:])
    return [FaceInPhoto(images[0].root, images[0].name, eyes, eyes_are_final=True)]


def outputs_for(arguments: argparse.Namespace, names: Sequence[str]) -> list[Output]:
    return plan_outputs(
        names,
        arguments.output,
        export_options(vars(arguments)),
        overwrite=arguments.overwrite,
        advice="; add --overwrite to replace it",
    )


def photo_outputs(arguments: argparse.Namespace, photos: Sequence[Photo]) -> list[Output]:
    outputs = outputs_for(arguments, output_names(photos, _options(arguments)))
    if arguments.crops and outputs[0].path == arguments.output:
        raise BayesLensError(
            f"{arguments.output} names one file, but --crops writes each face; give a folder."
        )
    return outputs


def write_photos(
    arguments: argparse.Namespace,
    photos: Sequence[Photo],
    outputs: Sequence[Output],
    restorer: PhotoRestorer | None,
) -> bool:
    """Returns whether any photo failed."""

    def tell(photo: Photo, written: list[Path], result: RestoredPhoto) -> None:
        if result.faces:
            say(f"{', '.join(map(str, written))}: {summary(result)}")
        else:
            complain(f"{photo.name}: {summary(result) if written else 'No face was found.'}")

    return bool(export_photos(photos, outputs, restorer, _options(arguments), tell, complain).problems)


def _options(arguments: argparse.Namespace) -> PhotoOptions:
    return photo_options(flag_values(arguments, PHOTO_OPTIONS))
