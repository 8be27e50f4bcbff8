"""Opening, listing and streaming images, against the libraries' own decoding. The files are made here."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import pi_heif
import PIL.Image
import rawpy
import tifffile
from measure import data_folder, peak_megabytes, race, run_sections, verdict

from bayeslens.engine.images import list_tree, open_image, read_thumbnail, walk_tree
from bayeslens.engine.images.decoders.raw import DEVELOPMENT

sys.path.append(str(Path(__file__).parents[1]))
from image_files import write_dng

PHOTO_SIZE = 3024, 4032
STACK_SHAPE = 128, 2, 2048, 2048
TREE = 5000, 20  # Folders, and images in each.

# pillow-heif has the encoder that pi-heif lacks, and its own copy of libheif, so it gets its own process.
WRITE_HEIC = """
import sys, PIL.Image, pillow_heif
photo, exif = PIL.Image.open(sys.argv[1]), PIL.Image.Exif()
exif[0x0112] = 6
file = pillow_heif.from_pillow(photo)
file.info["thumbnails"] = [320]
file.save(sys.argv[2], quality=50, exif=exif.tobytes(), enc_params={"preset": "ultrafast"})
"""


def photo():
    tile = np.asarray(PIL.Image.open(min((data_folder() / "kodak").glob("*.png"))).convert("RGB"))
    return np.pad(tile, [*((0, length) for length in PHOTO_SIZE), (0, 0)], "symmetric")[
        : PHOTO_SIZE[0], : PHOTO_SIZE[1]
    ].copy()


def develop(path):
    with rawpy.imread(str(path)) as raw:
        return raw.postprocess(**DEVELOPMENT)


def with_pillow(path):
    with PIL.Image.open(path) as image:
        return np.asarray(image)


def opening():
    peers = {
        "heic": lambda path: pi_heif.open_heif(path).stride,  # Asking for it decodes.
        "dng": develop,
        "avif": with_pillow,
        "jxl": lambda path: imagecodecs.jpegxl_decode(path.read_bytes(), numthreads=0),
        "jpg": with_pillow,
        "png": with_pillow,
        "tif": tifffile.imread,
    }
    with tempfile.TemporaryDirectory() as folder:
        pixels, paths = photo(), {kind: Path(folder, f"a.{kind}") for kind in peers}
        for kind in ("avif", "jpg", "png"):
            PIL.Image.fromarray(pixels).save(paths[kind], quality=90, speed=10, compress_level=1)
        tifffile.imwrite(paths["tif"], pixels, compression="lzw")
        paths["jxl"].write_bytes(imagecodecs.jpegxl_encode(pixels, distance=1, effort=3))
        write_dng(paths["dng"], (pixels / 255) ** 2.2, preview=pixels[::8, ::8])
        subprocess.run([sys.executable, "-c", WRITE_HEIC, paths["png"], paths["heic"]], check=True)
        for kind, path in paths.items():
            works = {
                "library": peers[kind],
                "open": open_image,
                "thumbnail": partial(read_thumbnail, size=128),
            }
            times = race({name: partial(work, path) for name, work in works.items()}, repeats=5)
            print(f"{kind}: " + ", ".join(f"{name} {1000 * time:.0f} ms" for name, time in times.items()))
            verdict(f"opening a {kind}, over its library", times["open"] / times["library"], at_most=1.2)


def listing():
    """The time to the first image is that of finding and reading it. The window's own time comes on top of both."""
    with tempfile.TemporaryDirectory() as folder:
        picture, trees = PIL.Image.fromarray(photo()[:1350, :1350]), {"small": (5, TREE[1]), "large": TREE}
        for name, (folders, images) in trees.items():
            for person in range(folders):
                Path(folder, name, str(person)).mkdir(parents=True)
                picture.save(Path(folder, name, str(person), "0.jpg")) if person == 0 else None
                for shot in range(images):
                    Path(folder, name, str(person), f"{shot}.jpg").touch()
        times = race(
            {name: lambda name=name: open_image(next(walk_tree(Path(folder, name))).path) for name in trees}
        )
        print(", ".join(f"first of the {name} tree {1000 * time:.1f} ms" for name, time in times.items()))
        verdict(
            "the first image of a large tree, over a small one's", times["large"] / times["small"], at_most=2
        )
        whole = race(
            {
                "ours": partial(list_tree, Path(folder, "large")),
                "rglob": lambda: sorted(Path(folder, "large").rglob("*.jpg")),
            },
            3,
        )
        print(
            f"the whole tree: {whole['ours']:.2f} s; sorted(Path.rglob), which opens no file: {whole['rglob']:.2f} s"
        )


def stack():
    with tempfile.TemporaryDirectory() as folder:
        plane = np.random.default_rng(0).poisson(900, STACK_SHAPE[2:]).astype(np.uint16)
        planes = (plane for _ in np.ndindex(STACK_SHAPE[:2]))
        tifffile.imwrite(
            Path(folder, "in.tif"),
            planes,
            shape=STACK_SHAPE,
            dtype=np.uint16,
            imagej=True,
            metadata={"axes": "ZCYX"},
        )
        code = f"""
from pathlib import Path
from bayeslens.engine.images import Output, open_image
source = open_image(Path({folder!r}, "in.tif"))
Output(Path({folder!r}, "out.tif")).write((source.plane(at).values.astype("f4") for at in source.indices()), source)
"""
        gigabytes = np.prod(STACK_SHAPE) * 2 / 2**30
        verdict(
            f"megabytes to read and write a stack of {gigabytes:.1f} GB", peak_megabytes(code), at_most=1000
        )


if __name__ == "__main__":
    run_sections(opening, listing, stack)
