"""Using the points: warping, averaging, aligning and Procrustes analysis, beside OpenCV, scikit-image and SciPy."""

import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measure import data_folder, peak_megabytes, race, run_sections, seconds, verdict
from scipy import sparse
from scipy.interpolate import RBFInterpolator
from scipy.spatial import Delaunay, procrustes
from skimage.transform import AffineTransform, PiecewiseAffineTransform, warp

from bayeslens.engine import Annotation, psnr, read_image, write_landmarks
from bayeslens.engine.cli.main import main
from bayeslens.engine.jobs import use_threads
from bayeslens.engine.landmarks.analysis.average import average_face, pictured_shapes
from bayeslens.engine.landmarks.analysis.framing import Framing, Placement, frame_faces, frame_shapes
from bayeslens.engine.landmarks.analysis.morph import Morph
from bayeslens.engine.landmarks.analysis.portraits import Photo, Portrait
from bayeslens.engine.landmarks.analysis.procrustes import Shapes, best_fits, with_estimates
from bayeslens.engine.landmarks.analysis.reading import read_marked
from bayeslens.engine.landmarks.analysis.warping import Mesh, Target, Window, cut_out
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs

cv2.setNumThreads(1)


class London:
    """Some London faces, aligned at their own resolution, and the mesh that every contestant gets."""

    def __init__(self, count):
        self.shapes = pictured_shapes(read_marked(data_folder() / "london").take(range(count)), "This")
        self.framing = Framing(None, frame="points")
        framed = frame_shapes(self.shapes, self.framing)
        self.size, self.placements = framed.size, framed.placements
        self.aligned = [
            one.to_picture(own) for one, own in zip(self.placements, self.shapes.positions, strict=True)
        ]
        self.mean = np.mean(self.aligned, axis=0)
        self.mesh = Mesh(self.mean, self.size)
        self.vertices, self.first = np.unique(self.mesh.corners(self.mean), return_index=True)
        self.triangles = Delaunay(as_pairs(self.vertices))
        self.paths = [face.path for face in self.shapes.marked.faces]

    def vertices_of(self, shape):
        return self.mesh.corners(shape).ravel()[self.first]

    def sources(self, row):
        return as_pairs(self.placements[row].to_photo(self.vertices_of(self.aligned[row]))).astype(np.float32)

    def weights(self):
        """Each pixel's barycentric weights as a sparse matrix: the quickest way we found to OpenCV's map."""
        pixels = np.indices(self.size)[::-1].reshape(2, -1).T
        owners = self.triangles.find_simplex(pixels)
        transforms = self.triangles.transform[owners]
        two = np.einsum("nij,nj->ni", transforms[:, :2], pixels - transforms[:, 2])
        values = np.c_[two, 1 - two.sum(axis=1)].astype(np.float32).ravel()
        return sparse.csr_array(
            (values, self.triangles.simplices[owners].ravel(), np.arange(0, len(values) + 1, 3)),
            (len(pixels), len(self.vertices)),
        )

    def remapped(self, photo, weights, row):
        places = (weights @ self.sources(row)).reshape(*self.size, 2)
        return cv2.remap(photo, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def by_triangles(self, photo, row, vertices):
        """The usual recipe for OpenCV: a warpAffine and a mask for each triangle."""
        result, (height, width) = np.zeros((*self.size, 3), np.uint8), self.size
        sources, targets = self.sources(row), as_pairs(vertices).astype(np.float32)
        for triangle in self.triangles.simplices:
            x, y, across, down = cv2.boundingRect(targets[triangle])
            left, top = max(x, 0), max(y, 0)
            part = result[top : max(min(y + down + 1, height), 0), left : max(min(x + across + 1, width), 0)]
            if part.size:
                corners = targets[triangle] - np.float32([left, top])
                matrix, mask = (
                    cv2.getAffineTransform(corners, sources[triangle]),
                    np.zeros(part.shape[:2], np.uint8),
                )
                cv2.fillConvexPoly(mask, np.rint(corners).astype(np.int32), 1)
                flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
                cv2.copyTo(
                    cv2.warpAffine(
                        photo, matrix, mask.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
                    ),
                    mask,
                    part,
                )
        return result


def show(times, ours="BayesLens"):
    for name, time in times.items():
        print(f"{name:34} {1000 * time:9.1f} ms {time / times[ours]:7.1f}×")
    verdict(
        "speed over the best peer",
        min(time for name, time in times.items() if name != ours) / times[ours],
        at_least=2,
    )


def warping():
    """One face to the mean shape, by cubic interpolation on one core."""
    faces = London(8)
    photo, weights, target = read_image(faces.paths[0]), faces.weights(), Target(faces.mesh, faces.mean)

    def ours():
        sources = target.sources(faces.aligned[0], faces.placements[0])
        return Window(photo, target.reach(sources), abs(faces.placements[0].factor)).sample(
            target.warp(sources)
        )[0]

    def scikit_image():
        transform = PiecewiseAffineTransform.from_estimate(as_pairs(faces.vertices), faces.sources(0))
        return warp(photo, transform, output_shape=faces.size, order=3, mode="edge", preserve_range=True)

    contestants = {
        "BayesLens": ours,
        "OpenCV, remap with kept weights": lambda: faces.remapped(photo, weights, 0),
        "OpenCV, triangle by triangle": lambda: faces.by_triangles(photo, 0, faces.vertices),
    }
    results = []
    slow = seconds(lambda: results.append(scikit_image()))
    print(f"{faces.size[0]}×{faces.size[1]} pixels; against scikit-image's splines:")
    for name, work in contestants.items():
        print(f"{name:34} {psnr(work().astype(float), results[0], 255):9.1f} dB")
    show(race(contestants) | {"scikit-image": slow})


def morphing():
    """One frame of the slider, for which the mesh moves."""
    faces = London(2)
    photos = list(map(read_image, faces.paths))
    portraits = map(Portrait, (Photo(photo, 255) for photo in photos), faces.placements, faces.aligned)
    morph = Morph(*portraits, faces.size)

    def opencv():
        first, second = (
            faces.by_triangles(photos[row], row, faces.vertices_of(morph.shape(0.4))) for row in (0, 1)
        )
        return cv2.addWeighted(first, 0.6, second, 0.4, 0)

    with use_threads(1):
        show(race({"BayesLens": lambda: morph.picture(0.4), "OpenCV, triangle by triangle": opencv}))


def averaging():
    """From 24 files to their average on one core, and the command's memory."""
    faces = London(24)

    def opencv(warped):
        total = np.zeros((*faces.size, 3), np.float32)
        for row, path in enumerate(faces.paths):
            cv2.accumulate(warped(cv2.imread(str(path)), row), total)

    def remapping():
        weights = faces.weights()
        opencv(lambda photo, row: faces.remapped(photo, weights, row))

    contestants = {
        "BayesLens": lambda: average_face(faces.shapes, faces.framing),
        "OpenCV, remap with kept weights": remapping,
        "OpenCV, triangle by triangle": lambda: opencv(
            lambda photo, row: faces.by_triangles(photo, row, faces.vertices)
        ),
    }
    with use_threads(1):
        show(race(contestants, 3))
    decoding = seconds(lambda: [read_image(path).shape for path in faces.paths])
    print(f"Decoding the files alone takes {1000 * decoding:.0f} ms")
    with tempfile.TemporaryDirectory() as folder:
        for count, only in ((9, "00*"), (102, "*")):
            words = ["average", str(data_folder() / "london"), "-o", f"{folder}/{count}.png", "--only", only]
            print(
                f"{count} faces: {peak_megabytes(f'from bayeslens.engine.cli.main import main; main({words})'):.0f} MB"
            )


def cutting():
    """A crop of 130×92 from a London photo, and what is left of stripes that are too fine for it."""
    marked = read_marked(data_folder() / "london").take([0])
    photo, size = read_image(marked.faces[0].path), (130, 92)
    placement = frame_faces(marked, Framing(size)).placements[0]
    step = abs(placement.factor)

    def matrix(place):
        return np.array(
            [
                [place.factor.real, -place.factor.imag, place.offset.real],
                [place.factor.imag, place.factor.real, place.offset.imag],
                [0, 0, 1],
            ]
        )

    def opencv(image, place, shape):
        return cv2.warpAffine(
            image, matrix(place)[:2], shape[::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        )

    def by_area(image):
        finer = round(step)
        place = Placement(
            placement.factor / finer, placement.offset + placement.factor * (0.5 + 0.5j) * (1 / finer - 1)
        )
        return cv2.resize(
            opencv(image, place, (finer * size[0], finer * size[1])), size[::-1], interpolation=cv2.INTER_AREA
        )

    contestants = {
        "BayesLens": lambda image: cut_out(image, placement, size)[0],
        "OpenCV, warpAffine then by area": by_area,
        "OpenCV, warpAffine alone": lambda image: opencv(image, placement, size),
        "scikit-image": lambda image: warp(
            image, AffineTransform(matrix(placement)), output_shape=size, order=3, preserve_range=True
        ),
    }
    stripes = np.tile(np.cos(2 * np.pi * 0.75 / step * np.arange(1350, dtype=np.float32)), (1350, 1))
    times = race({name: lambda cut=cut: cut(photo) for name, cut in contestants.items()})
    for name, cut in contestants.items():
        print(
            f"{name:34} {1000 * times[name]:9.1f} ms {np.std(cut(stripes)) / stripes.std():7.0%} of the stripes"
        )


def shapes():
    """Procrustes coordinates against SciPy's, and estimates of missing points against thin-plate splines."""
    rng = np.random.default_rng(0)
    for name in ("london", "imm", "bioid", "groups"):
        marked = read_marked(data_folder() / name)
        whole = Shapes.of(marked, estimate_missing=False)
        mean, points = as_pairs(whole.mean), as_pairs(whole.positions)
        gap = np.abs([procrustes(mean, one)[1] for one in points] - as_pairs(whole.coordinates)).max()
        verdict(f"{name}: largest difference from SciPy", gap, at_most=1e-6)
        lost = (rng.random(whole.positions.shape) < 0.1) & (np.arange(len(whole)) % 2 == 0)[:, None]
        partial = np.where(lost, np.nan, whole.positions)
        reference = whole.take(range(1, len(whole), 2)).mean
        factor, offset = best_fits(partial, reference)
        splines = [
            RBFInterpolator(as_pairs(reference[~gone]), own[~gone], smoothing=1e-12)(as_pairs(reference))
            for own, gone in zip(points, lost, strict=True)
        ]
        eyes = np.abs(np.diff(as_complex(marked.scheme.eye_centres(points))))
        estimates = {
            "BayesLens": with_estimates(partial, marked.scheme),
            "splines": as_complex(splines),
            "mean shape": (reference - offset) / factor,
        }
        errors = (
            f"{who} {np.mean((np.abs(one - whole.positions) / eyes)[lost]):.2%}"
            for who, one in estimates.items()
        )
        print(f"       missing points, in eye distances: {', '.join(errors)}")


def large():
    """The commands on 2,000 linked IMM photos with 58 points, on all cores."""
    marked = read_marked(data_folder() / "imm")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        for person in ("first", "second"):
            faces = []
            for at in range(2000):
                face, image = marked.faces[at % len(marked)], f"{at // 200}/{at}.jpg"
                if person == "first":
                    Path("faces", image).parent.mkdir(parents=True, exist_ok=True)
                    Path("faces", image).symlink_to(face.path.resolve())
                faces.append(Annotation(face.points + rng.normal(size=face.points.shape), image))
            write_landmarks(
                "faces/first.csv" if person == "first" else "second.csv", faces, scheme=marked.scheme
            )
        for words in (
            "measure faces -o table.csv",
            "agreement faces second.csv --worst 1",
            "average faces -o average.png",
            "align faces -o crops",
        ):
            print(f"{seconds(lambda words=words: main(words.split())):6.1f} s  {words}")
        os.chdir(Path(name).parent)


if __name__ == "__main__":
    run_sections(warping, morphing, averaging, cutting, shapes, large)
