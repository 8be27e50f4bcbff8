"""Face restoration. docs/benchmarks/faces.md gives the method and the figures."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from face_photos import (
    blind,
    contact_sheet,
    faces_of,
    good_photos,
    lineup_of,
    photo_speed,
    same_person,
    score,
    sizes,
)
from measure import peak_megabytes, race, run_sections, seconds, verdict
from PIL import Image
from scipy import ndimage

from bayeslens.engine import (
    align_face,
    degrade,
    draw_faces,
    fit_restorer,
    read_image,
    restore_photo,
    split_by_person,
)
from bayeslens.engine.faces.alignment import Alignment, eye_places
from bayeslens.engine.faces.datasets.schemes import join_schemes
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.examples import prepare_examples
from bayeslens.engine.faces.inverse.inverse import train_inverse
from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.photos import PhotoRestorer, restore_faces
from bayeslens.engine.faces.regression import kernel as regression
from bayeslens.engine.faces.resampling import channels_first
from bayeslens.engine.faces.training import TrainingSets
from bayeslens.engine.images import Image as Photo
from bayeslens.engine.images import to_grey

SETS = ("london", "imm")
TONAL = ("threshold", "webcam")
SPLITS = range(3)
# Each degradation, and whether it is done to whole photos.
ACROSS_ROOMS = (
    ("blur=2", False),
    ("noise=1", False),
    ("low-resolution=4", False),
    ("jpeg=15", False),
    ("blur=1,noise=0.3", False),
    ("blur=1,low-resolution=2,noise=0.7,jpeg=40", False),
    ("blur=2,noise=0.3", True),
    ("blur=1.5,low-resolution=3,noise=1,jpeg=40", True),
)
# mean, minimax and ridge of a straightforward implementation, on other splits.
REFERENCE = {
    ("london", "threshold"): (17.0, 17.2, 17.7),
    ("london", "webcam"): (17.0, 17.2, 17.7),
    ("london", "edges"): (17.0, 17.1, 17.0),
    ("imm", "threshold"): (18.5, 18.7, 19.1),
    ("imm", "webcam"): (18.5, 18.6, 19.1),
    ("imm", "edges"): (18.5, 18.5, 18.8),
}


def training_sets(*arguments):
    return TrainingSets(*prepare_examples(*arguments))


def fit(sets, method="auto", **options):
    return sets.fit(RESTORERS[method], **options)


@dataclass
class Trial:
    sets: TrainingSets
    inputs: np.ndarray
    originals: np.ndarray

    @classmethod
    def of(cls, faces, spoiled, parts):
        clean, degraded, test = parts
        subjects = np.array(faces.subjects)
        sets = faces.images[clean], faces.points[clean], spoiled[degraded], faces.points[degraded]
        return cls(
            training_sets(*sets, subjects[clean], subjects[degraded]), spoiled[test], faces.images[test]
        )

    def score(self, method):
        return score(
            self.originals,
            self.inputs if method == "input" else fit(self.sets, method).restore(self.inputs),
        )

    def paired(self, capture, changes_tone):
        """The same learner on pairs from the true camera, whose tone it first undoes as `camera` does."""
        clean, untone = self.sets.clean.planes, lambda levels: levels
        if changes_tone:
            levels = np.rint(capture(clean[:, 0], np.random.default_rng(0))).astype(int).ravel()
            counts, sums = np.bincount(levels), np.bincount(levels, clean.ravel())
            seen = np.flatnonzero(counts > 30)
            untone = partial(np.interp, xp=seen, fp=sums[seen] / counts[seen])
        inverse = train_inverse(
            clean, lambda planes, random: channels_first(untone(capture(planes[:, 0], random)))
        )
        return score(self.originals, inverse.refine(channels_first(untone(self.inputs)))[:, 0].clip(0, 255))


def trials(name, spoil, splits=SPLITS):
    faces = faces_of(name)
    spoiled = spoil(faces.images) if callable(spoil) else degrade(faces.images, spoil)
    return [Trial.of(faces, spoiled, split_by_person(faces.subjects, seed=seed)) for seed in splits]


def means(label, runs, methods):
    found = {method: np.mean([run.score(method) for run in runs]) for method in methods}
    print(
        f"       {label}: " + ", ".join(f"{method} {value:.1f}" for method, value in found.items()),
        flush=True,
    )
    return found


def reference():
    for (name, degradation), figures in REFERENCE.items():
        runs = trials(name, degradation, range(12))
        for method, figure in zip(("mean", "minimax", "ridge"), figures, strict=True):
            scores = [run.score(method) for run in runs]
            # The reference is a mean of three splits, so this is its standard error.
            spread = np.std(scores, ddof=1) / np.sqrt(3)
            verdict(
                f"{name}, {degradation}, {method} ({figure} ± {spread:.1f})",
                np.mean(scores),
                at_least=figure - spread,
            )


def gains():
    for degradation, target in (("threshold", 6.5), ("webcam", 9)):
        for name in SETS:
            found = means(
                f"{name}, {degradation}",
                trials(name, degradation),
                ("input", "pca", "minimax", "ridge", "auto"),
            )
            verdict(
                f"{name}, {degradation}: auto over minimax, dB",
                found["auto"] - found["minimax"],
                at_least=target,
            )


def true_camera(degradation, level):
    if degradation == "threshold":
        return lambda images, _: np.float32(255) * (images > level)
    return lambda images, random: degrade(images, degradation, seed=random.integers(2**31))


def paired():
    for degradation in ("low-resolution", "jpeg", "threshold", "webcam"):
        for name in SETS:
            runs, capture = (
                trials(name, degradation, [0]),
                true_camera(degradation, np.median(faces_of(name).images)),
            )
            found, ceiling = (
                means(f"{name}, {degradation}", runs, ("input", "auto")),
                runs[0].paired(capture, degradation in TONAL),
            )
            verdict(
                f"{name}, {degradation}: auto under paired ({ceiling:.1f}), dB",
                ceiling - found["auto"],
                at_most=1.5,
            )


def before_alignment():
    """Photos at 55 pixels between the eyes are degraded whole, and aligned afterwards."""
    for name in SETS:
        photos, eyes = [], []
        for source in faces_of(name).sources:
            photo = Image.fromarray(to_grey(read_image(source.path)))
            width = 368 if name == "london" else 392
            photos.append(
                np.asarray(
                    photo.resize((width, width * photo.height // photo.width), Image.Resampling.LANCZOS)
                )
            )
            eyes.append((source.eyes + 0.5) * width / photo.width - 0.5)

        def aligned(stack, eyes=eyes):
            return np.stack([align_face(*pair)[0] for pair in zip(stack, eyes, strict=False)])

        faces = replace(faces_of(name), images=aligned(photos))
        parts = split_by_person(faces.subjects)
        for degradation in ("threshold", "webcam", "low-resolution", "jpeg"):
            capture, random = true_camera(degradation, np.median(faces.images)), np.random.default_rng(0)
            run = Trial.of(faces, aligned(capture(np.stack(photos), random)), parts)
            found = means(f"{name}, {degradation}", [run], ("input", "auto"))
            ceiling = run.paired(
                lambda images, random, capture=capture, eyes=eyes: _captured_askew(
                    images, random, capture, eyes
                ),
                degradation in TONAL,
            )
            verdict(
                f"{name}, {degradation}: auto under paired ({ceiling:.1f}), dB",
                ceiling - found["auto"],
                at_most=1.5,
            )


def _captured_askew(images, random, capture, eyes):
    """Put aligned faces back at a photo's scale and tilt, capture them there, and align them again."""
    pair = eyes[random.integers(len(eyes))]
    centre = pair.mean(axis=0) - Alignment.from_eyes(pair).to_photo(np.array([46.0, 65.0]))
    placed = Alignment.from_eyes(pair - pair.mean(axis=0) + centre + (85, 110) + random.random(2))
    x, y = np.moveaxis(placed.to_face(np.stack(np.indices((220, 170))[::-1], axis=-1)), 2, 0)
    photos = np.stack([ndimage.map_coordinates(image, (y, x), mode="nearest") for image in images])
    return np.stack([placed.cut(photo) for photo in capture(photos, random)])


def _covered(images):
    covered, random = images.copy(), np.random.default_rng(0)
    for image, (top, left) in zip(covered, random.integers((90, 52), size=(len(images), 2)), strict=True):
        image[top : top + 40, left : left + 50] = 0
    return covered


def outside():
    faults = {
        "edges": "edges",
        "solarised": lambda images: 2 * np.abs(images - np.median(images)),
        "local threshold": lambda images: 255.0 * (images > ndimage.uniform_filter(images, (0, 15, 15))),
        "mirrored": lambda images: images[..., ::-1],
        "covered": _covered,
        "high-passed": lambda images: (128 + 2 * (images - ndimage.gaussian_filter(images, (0, 6, 6)))).clip(
            0, 255
        ),
    }
    for label, fault in faults.items():
        for name in SETS:
            _against_the_input(f"{name}, {label}", trials(name, fault, [1]))


def light():
    """Clean faces lit from the front, and degraded ones from the side; then clean london and degraded imm."""
    imm = faces_of("imm")
    shots = np.array([name[3] for name in imm.names])
    clean, degraded, test = split_by_person(imm.subjects, seed=1)
    parts = clean[shots[clean] <= "2"], degraded[shots[degraded] == "5"], test[shots[test] == "5"]
    london, other = join_schemes(faces_of("london"), imm)
    for degradation in ("threshold", "webcam", "noise=0.3"):
        spoiled = degrade(imm.images, degradation)
        _against_the_input(f"side light, {degradation}", [Trial.of(imm, spoiled, parts)])
        learned = training_sets(
            london.images,
            london.points,
            spoiled[clean],
            other.points[clean],
            None,
            np.array(imm.subjects)[clean],
        )
        _against_the_input(f"london to imm, {degradation}", [Trial(learned, spoiled[test], imm.images[test])])


def across_rooms():
    """Clean london against faces from another room. Crops are degraded, or else whole photos before alignment."""
    for name in ("imm", "bioid"):
        lineup, gains, rows = lineup_of(name, faces_of(name).images, eye_places()), [], []
        for degradation, whole in ACROSS_ROOMS:
            label = f"london to {name}, {degradation}{', whole photos' * whole}"
            restorer, places, inputs, alone, results = other_room(name, degradation, whole)
            before, blindly, after = (
                score(faces_of(name).images[places], faces) for faces in (inputs, alone, results)
            )
            verdict(
                f"{label}: input {before:.2f}, blind {blindly:.2f}; {restorer.method}, dB",
                after,
                at_least=max(before, blindly),
            )
            same_person(label, lineup, places, inputs, results)
            gains.append(after - before)
            rows += [inputs, results]
        verdict(f"london to {name}: mean gain, dB", np.mean(gains), at_least=2)
        contact_sheet(f"across-{name}", [*rows, faces_of(name).images[places]])


def other_room(name, degradation, whole):
    """The restorer; the test faces' places; and those faces as they came, by the blind restorer and by `auto`."""
    london, other = join_schemes(faces_of("london"), faces_of(name))
    subjects = np.array(other.subjects)
    known = np.isin(subjects, np.unique(subjects)[: 28 if name == "imm" else 20])
    places = np.flatnonzero(~known)[1::2] if name == "imm" else np.flatnonzero(~known)
    if whole:
        photos = [to_grey(read_image(source.path)) for source in other.sources]
        photos = [
            degrade(photo[None], degradation, seed=at)[0].round().astype(np.uint8)
            for at, photo in enumerate(photos)
        ]
        eyes = [source.eyes for source in other.sources]
    else:
        photos, eyes = (
            degrade(other.images, degradation).round().astype(np.uint8),
            [eye_places()] * len(other),
        )
    seen = np.stack([align_face(*pair)[0] for pair in zip(photos, eyes, strict=True)])
    restorer = fit(
        training_sets(london.images, london.points, seen[known], other.points[known], None, subjects[known])
    )
    cut = PhotoRestorer(restorer).cut
    faces = [
        cut(FaceInPhoto(Path(), "", eyes[at], eyes_are_final=True), Photo.from_array(photos[at]))
        for at in places
    ]
    alone = [align_face(restore_photo(photos[at], eyes=eyes[at]), eyes[at])[0] for at in places]
    return restorer, places, seen[places], alone, [result.pixels for result in restore_faces(restorer, faces)]


def _against_the_input(label, runs):
    found = means(f"{label} ({fit(runs[0].sets).method})", runs, ("input", "ridge", "camera", "auto"))
    verdict(f"{label}: auto over the input, dB", found["auto"] - found["input"], at_least=0)


def mild():
    for degradation in ((), "blur=0.5", "noise=0.2", "jpeg=90", "tone=1.1"):
        for name in SETS:
            label = f"{name}, {degradation or 'no fault'}"
            found = means(label, trials(name, degradation, [1]), ("input", "auto"))
            verdict(f"{label}: auto over the input, dB", found["auto"] - found["input"], at_least=0)


def drawn_sets(scale, degradation="webcam"):
    """235 clean and 137 degraded faces, times `scale`: the arguments of `training_sets`."""
    total, clean = 372 * scale, 235 * scale
    faces, split = draw_faces(total // 4 + 1), -(-clean // 4) * 4
    first, second = slice(clean), slice(split, split + total - clean)
    spoiled = degrade(faces.images[second], degradation)
    return (
        faces.images[:clean],
        faces.points[first],
        spoiled,
        faces.points[second],
        faces.subjects[first],
        faces.subjects[second],
    )


def speed():
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.model_selection import GridSearchCV, GroupKFold

    sets = drawn_sets(1)
    clean, clean_points, degraded, degraded_points = (part.reshape(len(part), -1) for part in sets[:4])

    def searched(inputs, targets, groups):
        typical = np.median(np.sqrt(regression.squared_distances(inputs, inputs)))
        grid = {
            "gamma": [0.5 / (typical * width) ** 2 for width in regression.RIDGE_WIDTHS],
            "alpha": regression.RIDGE_PENALTIES,
        }
        search = GridSearchCV(
            KernelRidge(kernel="rbf"), grid, cv=GroupKFold(3), scoring="neg_mean_squared_error"
        )
        return search.fit(inputs, targets, groups=groups)

    def peer():
        inferred = searched(clean_points, clean - clean.mean(axis=0), sets[4]).predict(degraded_points)
        searched(degraded, inferred, sets[5])

    ours, theirs = race({"ridge": lambda: fit(training_sets(*sets), "ridge")}, 5)["ridge"], seconds(peer)
    verdict(
        f"ridge ({ours:.2f} s) over KernelRidge with 3 folds ({theirs:.1f} s)", ours / theirs, at_most=0.5
    )
    fit_restorer(*(part[:8] for part in sets[:4]))  # Loads the kernels.
    for degradation in ("threshold", "webcam", "edges"):
        learned = training_sets(*drawn_sets(1, degradation))
        verdict(f"auto fits on {degradation}, s", seconds(partial(fit, learned)), at_most=8)
    face, bandwidths, shares = sets[2][:1], count(5), count(0.5, 1e-4)
    steps = race(
        {
            "a bandwidth step": lambda: fit(learned, "minimax", landmark_bandwidth=next(bandwidths)).restore(
                face
            ),
            "a variance step": lambda: fit(learned, "pca", variance=next(shares)).restore(face),
            "one face by camera": lambda: fit(learned, "camera").restore(face),
        }
    )
    for name, duration in steps.items():
        verdict(f"{name}, ms", 1000 * duration, at_most=50)


def tenfold():
    code = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import faces\n"
        "learned = faces.training_sets(*faces.drawn_sets(10))\n"
        "for method in ('auto', 'ridge', 'minimax', 'pca'): faces.fit(learned, method)"
    )
    peak = []
    duration = seconds(lambda: peak.append(peak_megabytes(code)))
    verdict(
        f"2,350 and 1,370 faces, drawn and fitted by every method in {duration:.0f} s: peak MB",
        peak[0],
        at_most=2048,
    )


if __name__ == "__main__":
    run_sections(
        *(blind, good_photos, sizes, photo_speed, across_rooms),
        *(reference, gains, paired, before_alignment, outside, light, mild, speed, tenfold),
    )
