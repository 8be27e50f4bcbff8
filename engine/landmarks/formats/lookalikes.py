"""Telling annotations that cannot be read from the stray files that every folder has."""

import re

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.documents import NotLandmarks
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile

UNREAD_SUFFIXES = {
    ".mat": "a MATLAB file",
    ".npy": "a NumPy array",
    ".h5": "an HDF5 file",
    ".xlsx": "an Excel workbook",
    ".ods": "a spreadsheet",
    ".roi": "an ImageJ selection",
    ".slp": "a SLEAP project",
    ".eye": "BioID's file of eye positions",
    ".cat": "a file of the CAT data set",
    ".nts": "an NTSYS matrix",
    ".fcsv": "a 3D Slicer point list",
    ".pp": "a MeshLab point list",
}

_KNOWN = {
    rb"<bndbox>": "it holds the boxes of Pascal VOC, and no points",
    rb'"shape_attributes"': "the files of the VGG Image Annotator cannot be read; export them as COCO",
    rb'"pose_keypoints_2d"': "OpenPose's files cannot be read",
    rb'^\s*\[\s*\{[^{}]*"image_id"': "it lists COCO results, which do not name their images",
    rb'(?i)["<]\w*(key_?points?|landmarks?|points|bbox|box(es)?|regions|annotations?)[">\s]': (
        "it looks like annotations, but is in none of the formats that can be read"
    ),
}
# BayesLens's own files, and the labelling interface of Label Studio.
_NO_ANNOTATIONS = re.compile(rb'\s*(\{\s*"format":\s*"bayeslens|<View>)')
_SAMPLE = 1 << 16
_CELL_GAP = re.compile(r'[\s,;|"()\[\]]+')
_NUMBER = re.compile(r"[-+]?\.?\d[\d.]*([eE][-+]?\d+)?")


def refusal(file: LandmarkFile) -> BayesLensError:
    """Why no format reads this file: `UnusableAnnotations` if it looks like some, else `NotLandmarks`."""
    if file.path.suffix.lower() in (".json", ".xml"):
        if not _NO_ANNOTATIONS.match(file.content):
            for mark, cause in _KNOWN.items():
                if re.search(mark, file.content[:_SAMPLE]):
                    return file.unusable(cause)
        return file.error("", "it is not a file of COCO, labelme, Label Studio, dlib or CVAT", NotLandmarks)
    cause = "no row holds an image's name and then x and y by turns"
    return file.unusable(cause) if _has_rows_of_numbers(file) else file.error("", cause, NotLandmarks)


def _has_rows_of_numbers(file: LandmarkFile) -> bool:
    rows = [list(filter(None, _CELL_GAP.split(line))) for line in file.head]
    counts = [sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for row in rows]
    numeric = [count for count, row in zip(counts, rows, strict=True) if count >= max(2, 0.75 * len(row))]
    if 2 * len(numeric) < len(rows) or not numeric:
        return False
    return (
        max(numeric) >= 4 or bool(file.own_image) or any(is_image_name(cell) for row in rows for cell in row)
    )
