"""Suggestions from the first face on: the shipped networks, blended with what a folder teaches.

--mediapipe names the Python of an environment with MediaPipe 0.10.21. --first-release names a folder from which
`bayeslens` imports as the first release. Without them, those peers are left out.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import simulated_user
from landmarks import threshold
from measure import data_folder, run_sections, verdict
from PIL import Image

from bayeslens.engine import read_folder, read_image
from bayeslens.engine.jobs import use_threads
from bayeslens.engine.landmarks.finding import detect_faces
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from bayeslens.engine.landmarks.learning import assist
from bayeslens.engine.landmarks.learning.framing import fitted_frame
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.learning.training import FolderTrainer, Studied, fit_model
from bayeslens.engine.landmarks.scheme import Scheme, numbered_names

HERE = Path(__file__).parent
SETS = ("bioid", "imm", "groups")
COUNTS = (0, 1, 4, 32)
SPLITS = 4
SCORED = 40  # Faces in one split, at most.
SAME_FACE = 0.5  # Eye distances of mean error.
TARGETS = {0: (5.5, 7, 9), 4: (3.4, 5.0, 6.5)}
peers = argparse.Namespace(mediapipe=None, first_release=None)


class MarkedSet:
    """`kin` is equal for faces that must not be on both sides of a split: of one person, or else of one photo."""

    def __init__(self, name, thresholded=False):
        folder = read_folder(data_folder() / name)
        self.name, self.scheme, faces = name, folder.scheme, folder.annotations
        self.points = np.array([face.points for face in faces])
        self.spans = np.abs(np.diff(as_complex(self.scheme.eye_centres(self.points)))[:, 0])
        self.kin = np.array([re.split("-", face.image)[0] for face in faces])
        self.names = [face.image for face in faces]
        self.images = {face.image: read_image(face.path) for face in faces}
        if thresholded:
            self.images = {
                name: threshold(self.images[name], face)
                for name, face in zip(self.names, self.points, strict=True)
            }

    def image(self, at):
        return self.images[self.names[at]]

    @cache  # noqa: B019
    def detected(self, name):
        return detect_faces(self.images[name])

    @cache  # noqa: B019
    def studied(self, at, scheme):
        return Studied.of(self.image(at), self.points[at], scheme)

    def splits(self, count):
        """Finished and scored faces. Each split scores another quarter of the people or photos."""
        kin = np.random.default_rng(0).permutation(np.unique(self.kin))
        for split in range(SPLITS):
            random, scored = np.random.default_rng([split, count]), np.isin(self.kin, kin[split::SPLITS])
            others = random.permutation(np.flatnonzero(~scored))
            if len(others) >= 0.9 * count:
                yield others[:count], random.permutation(np.flatnonzero(scored))[:SCORED]

    def model(self, rows, scheme=None, *, with_finder=False):
        scheme = scheme or self.scheme
        return fit_model(scheme, [self.studied(at, scheme) for at in rows], with_finder=with_finder)

    def error(self, candidates, at):
        """That of the nearest of several K×2 points, in percent of the eye distance; NaN if none is this face."""
        errors = [
            np.linalg.norm(points - self.points[at], axis=1).mean() / self.spans[at] for points in candidates
        ]
        return 100 * min(errors) if errors and min(errors) < SAME_FACE else np.nan

    def errors(self, model, rows):
        found = {
            name: [face.points for face in model.find(self.images[name], self.detected(name))]
            for name in {self.names[at] for at in rows}
        }
        return [self.error(found[self.names[at]], at) for at in rows]


marked_set = cache(MarkedSet)


def run_mediapipe(images):
    """The N×478×2 meshes in each image, and the wall and processor seconds that each image took."""
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "in.npz"), Path(scratch, "out.npz")
        np.savez(files[0], *(np.asarray(Image.fromarray(image).convert("RGB")) for image in images))
        plain = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        command = [peers.mediapipe, HERE / "mediapipe_peer.py", *files]
        subprocess.run(command, check=True, capture_output=True, env=plain)
        with np.load(files[1]) as results:
            return [results[f"arr_{at}"] for at in range(len(images))], results["seconds"]


class MediaPipe:
    """Its mesh, mapped to a scheme by the finished faces: each point is an offset from its six nearest.

    It misses small faces, so it is given a crop round each.
    """

    def __init__(self, faces):
        self.faces, crops, corners = faces, [], []
        for at, points in enumerate(faces.points):
            reach = 2.6 * np.hypot(*points.std(axis=0)) + faces.spans[at] / 2
            corners.append(np.rint(points.mean(axis=0) - reach))
            box = np.r_[corners[-1], corners[-1] + int(2 * reach)].astype(int).tolist()
            crops.append(np.asarray(Image.fromarray(faces.image(at)).crop(box)))
        self.meshes = [
            min(as_complex(found + corner), key=lambda mesh: abs(mesh.mean() - truth.mean()), default=None)
            for found, corner, truth in zip(
                run_mediapipe(crops)[0], corners, as_complex(faces.points), strict=True
            )
        ]

    def errors(self, finished, scored):
        finished = [at for at in finished if self.meshes[at] is not None]
        meshes, truths = (
            np.array([self.meshes[at] for at in finished]),
            as_complex(self.faces.points[finished]),
        )
        spans = np.array([fitted_frame(meshes[0], mesh).span for mesh in meshes])
        distances = np.abs((truths[:, :, None] - meshes[:, None]) / spans[:, None, None]).mean(axis=0)
        nearest = distances.argsort(axis=1)[:, :6]
        offsets = ((truths - meshes[:, nearest].mean(axis=2)) / spans[:, None]).mean(axis=0)

        def mapped(mesh):
            return as_pairs(mesh[nearest].mean(axis=1) + offsets * fitted_frame(meshes[0], mesh).span)

        return [
            self.faces.error([] if self.meshes[at] is None else [mapped(self.meshes[at])], at)
            for at in scored
        ]


def summary(errors):
    return f"{np.nanmean(errors):5.2f} ({1 - np.isnan(errors).mean():4.0%})" if len(errors) else f"{'–':^12}"


def found():
    """With nothing finished, in whole pictures."""
    blank = [read_image(path) for path in sorted((data_folder() / "real-pairs" / "polyu").glob("*_real.*"))]
    for faces, least in zip(map(marked_set, SETS), (98, 98, 90), strict=True):
        errors = faces.errors(FolderModel(faces.scheme), range(len(faces.points)))
        verdict(
            f"{faces.name}: percent of the faces found", 100 * (1 - np.isnan(errors).mean()), at_least=least
        )
        if peers.mediapipe:
            meshes = dict(zip(faces.images, run_mediapipe(list(faces.images.values()))[0], strict=True))
            hits = [
                any(np.linalg.norm(mesh.mean(axis=0) - points.mean(axis=0)) < span for mesh in meshes[name])
                for name, points, span in zip(faces.names, faces.points, faces.spans, strict=True)
            ]
            print(f"       MediaPipe finds {np.mean(hits):.0%}")
    imm = marked_set("imm")
    for count in (0, 4):
        model = imm.model(next(imm.splits(count))[0], with_finder=True)
        false = sum(len(model.find(image)) for image in blank)
        verdict(
            f"false faces in 20 of {len(blank)} pictures, {count} finished",
            20 * false / len(blank),
            at_most=1,
        )


def errors():
    """In percent of the eye distance, with the share of the faces that were found."""
    print(f"{'finished faces':22}", *(f"{count:^12}" for count in COUNTS))
    for index, faces in enumerate(map(marked_set, SETS)):
        own = {
            count: [
                error
                for rows, scored in faces.splits(count)
                for error in faces.errors(faces.model(rows), scored)
            ]
            for count in COUNTS
        }
        print(f"{faces.name:22}", *map(summary, own.values()))
        if faces.name != "groups":  # The networks' places for these schemes were chosen on the first quarter.
            rest = faces.errors(FolderModel(faces.scheme), range(len(faces.points) // 4, len(faces.points)))
            print(f"{'  last three quarters':22}", summary(rest))
        if peers.mediapipe:
            peer = MediaPipe(faces)
            other = {
                count: [error for split in faces.splits(count) if count for error in peer.errors(*split)]
                for count in COUNTS
            }
            print(f"{'  MediaPipe':22}", *map(summary, other.values()))
            verdict("error over MediaPipe's after 4", np.nanmean(own[4]) / np.nanmean(other[4]), at_most=1)
        for count, targets in TARGETS.items():
            verdict(f"error after {count}", np.nanmean(own[count]), at_most=targets[index])


def own_schemes():
    """The same points under names that the networks do not know, with and without eyes."""
    for faces in map(marked_set, SETS):
        for eyes in (faces.scheme.eyes, None):
            scheme = Scheme("own", numbered_names(len(faces.scheme)), faces.scheme.lines, eyes)
            rows = [
                [
                    error
                    for rows, scored in faces.splits(count)
                    for error in faces.errors(faces.model(rows, scheme), scored)
                ]
                for count in (1, 4)
            ]
            print(f"{faces.name}, {'with' if eyes else 'no'} eyes, after 1 and 4:", *map(summary, rows))


def thresholded():
    """Where the shipped networks do badly, and the folder's own models must take over."""
    faces = MarkedSet("imm", thresholded=True)
    for count in COUNTS:
        models = [(faces.model(rows, with_finder=True), scored) for rows, scored in faces.splits(count)]
        rows = [error for model, scored in models for error in faces.errors(model, scored)]
        weight = np.mean([model.network_weight for model, _ in models])
        print(f"{count:2} finished: {summary(rows)}; the network's weight is {weight:.2f}")


class Program:
    """What the window does, for `simulated_user`."""

    def __init__(self, scheme):
        self.trainer, self.model = FolderTrainer(scheme), FolderModel(scheme)

    def offers(self, image):
        return self.model.find(image)

    def from_eyes(self, face, image, eyes):
        return assist.with_suggestions(face, self.model.suggest_at(image, EyeFrame.of(eyes)), self.model)

    def correct(self, before, after, image):
        return assist.after_correction(before, after, self.model, image)

    def learn(self, faces):
        self.model = self.trainer.learn(faces)


def user():
    for name in ("bioid", "imm"):
        folder = read_folder(data_folder() / name)
        own = np.sum(simulated_user.work_on(folder, Program(folder.scheme)), axis=0)
        print(f"{name}: {own[0]} clicks and {own[1]} drags on the first {simulated_user.FACES} faces")
        if peers.first_release:
            output = subprocess.check_output(
                [sys.executable, HERE / "simulated_user.py", data_folder() / name, "0"],
                env=os.environ | {"PYTHONPATH": peers.first_release},
            )
            first = np.sum(json.loads(output), axis=0)
            print(f"  the first release: {first[0]} clicks and {first[1]} drags")
            verdict("work over the first release's", own.sum() / first.sum(), at_most=0.5)


def doubt():
    """How far off the point is that the window calls least certain, after four finished faces."""
    for faces in map(marked_set, SETS):
        rows = []
        for finished, scored in faces.splits(4):
            model = faces.model(finished)
            for at in scored:
                for face in model.find(faces.image(at), faces.detected(faces.names[at])):
                    if not np.isnan(faces.error([face.points], at)):
                        off = 100 * np.linalg.norm(face.points - faces.points[at], axis=1) / faces.spans[at]
                        rows.append([off[assist.doubts(face, model).argmax()], off.mean(), off.max()])
        print(
            "{}: off by {:.1f}%; a point at random by {:.1f}%, the worst by {:.1f}%".format(
                faces.name, *np.mean(rows, axis=0)
            )
        )


def speed():
    """Processor time on one thread, from decoded pixels to every face's points."""
    for faces in map(marked_set, SETS):
        images = list(faces.images.values())[:20]
        models = FolderModel(faces.scheme), faces.model(next(faces.splits(4))[0])
        for count, model in zip((0, 4), models, strict=True):
            with use_threads(1):
                model.find(images[0])
                start, total = time.process_time(), sum(len(model.find(image)) for image in images)
            print(
                f"{faces.name}, {count} finished: {1000 * (time.process_time() - start) / total:.1f} ms a face"
            )
        if peers.mediapipe:
            meshes, seconds = run_mediapipe([images[0], *images])
            total = sum(map(len, meshes[1:]))
            print(
                f"  MediaPipe: {1000 * seconds[1:, 1].sum() / max(total, 1):.1f} ms for each of {total} faces"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, add_help=False)
    parser.add_argument("--mediapipe")
    parser.add_argument("--first-release")
    sys.argv[1:] = parser.parse_known_args(namespace=peers)[1]
    run_sections(found, errors, own_schemes, thresholded, user, doubt, speed)
