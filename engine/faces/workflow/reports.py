"""What leaves the program: restored faces, the table of scores and the contact sheet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.datasets.sets import Source
from bayeslens.engine.faces.methods import CAVEAT, TITLES
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.cases import Case, Kit, Result, restore_cases
from bayeslens.engine.files import PathLike, write_csv
from bayeslens.engine.images import is_image_name, output_paths, quantise, read_picture
from bayeslens.engine.jobs import parallel_map, silent, stage

SHEET_FACES = 12
_BATCH = 32
_GAP, _LINE, _LABEL_WIDTH = 4, 26, 144


@dataclass(frozen=True, eq=False)
class Comparison:
    """One face, and a result under each name of `TITLES` that applies to it."""

    name: str
    results: Mapping[str, Result]


def compare(restorers: Mapping[str, Restorer], cases: Sequence[Case]) -> list[Comparison]:
    results = {method: restore_cases(restorer, cases) for method, restorer in restorers.items()}
    return [
        Comparison(case.name, given_results(case) | {method: results[method][at] for method in results})
        for at, case in enumerate(cases)
    ]


def given_results(case: Case) -> dict[str, Result]:
    """The input, and the original if there is one."""
    return {"input": case.result(case.image)} | (
        {} if case.original is None else {"original": Result(case.original)}
    )


def mean_scores(comparisons: Sequence[Comparison]) -> dict[str, tuple[float, float]]:
    """The mean PSNR and SSIM of each method that has scored every face."""
    means = {}
    for name in TITLES:
        results = [comparison.results.get(name) for comparison in comparisons]
        scores = [(result.psnr, result.ssim) for result in results if result and result.psnr is not None]
        if scores and len(scores) == len(results):
            psnr, ssim = np.mean(np.array(scores, float), axis=0)
            means[name] = float(psnr), float(ssim)
    return means


def write_scores(path: PathLike, comparisons: Sequence[Comparison]) -> None:
    """One row for each face and method, then each method's mean under an empty name."""
    means = mean_scores(comparisons)
    rows: list[tuple] = [
        (comparison.name, name, comparison.results[name].psnr, comparison.results[name].ssim)
        for comparison in comparisons
        for name in means
    ]
    write_csv(
        path, ("face", "method", "psnr", "ssim"), rows + [(None, name, *pair) for name, pair in means.items()]
    )


def contact_sheet(comparisons: Sequence[Comparison], *, synthetic: bool = False) -> np.ndarray:
    """H×W×3 bytes: a column for each face and a row for each method, with the PSNR under each picture."""
    names = [name for name in TITLES if any(name in comparison.results for comparison in comparisons)]
    height, width = _cell(comparisons)
    font, footer = ImageFont.load_default(21), _footer(comparisons, synthetic)
    sheet_width = max(
        _LABEL_WIDTH + len(comparisons) * (width + _GAP), round(font.getlength(footer)) + 2 * _GAP
    )
    sheet = Image.new("RGB", (sheet_width, len(names) * (height + _LINE) + _LINE + 3 * _GAP), "white")
    draw = ImageDraw.Draw(sheet)
    for row, name in enumerate(names):
        top = _GAP + row * (height + _LINE)
        draw.text((_GAP, top + height / 2), f"({chr(97 + row)}) {TITLES[name]}", "black", font, "lm")
        for column, comparison in enumerate(comparisons):
            left = _LABEL_WIDTH + column * (width + _GAP)
            if result := comparison.results.get(name):
                sheet.paste(Image.fromarray(quantise(result.pixels, np.uint8)), (left, top))
                if result.psnr is not None and width > 44:
                    draw.text((left + width / 2, top + height), f"{result.psnr:.1f}", "black", font, "ma")
    draw.text((_GAP, sheet.height - _GAP), footer, "#555555", font, "ld")
    return np.asarray(sheet)


def _footer(comparisons: Sequence[Comparison], synthetic: bool) -> str:
    scored = any("original" in comparison.results for comparison in comparisons)
    return "Synthetic faces. " * synthetic + "Numbers are PSNR in dB. " * scored + CAVEAT


def sheet_column(comparisons: Sequence[Comparison], x: float) -> int:
    """The face at this x of their contact sheet; out of range beside the faces."""
    return int((x - _LABEL_WIDTH) // (_cell(comparisons)[1] + _GAP))


def _cell(comparisons: Sequence[Comparison]) -> list[int]:
    sizes = [result.pixels.shape[:2] for comparison in comparisons for result in comparison.results.values()]
    return np.max(sizes, axis=0).tolist()


def face_paths(faces: Sequence[Case | Source], folder: Path) -> list[Path]:
    """A distinct file in `folder` for each face. TIFF stays TIFF, and the rest become PNG."""
    files = [
        face.path
        if isinstance(face, Source)
        else Path(face.name + ("" if is_image_name(face.name) else ".png"))
        for face in faces
    ]
    return output_paths(files, folder)


def open_cases(
    faces: Sequence[Case | Source], kit: Callable[[], Kit], complain: Callable[[str], None]
) -> Iterator[dict[int, Case]]:
    """The faces by index, a batch at a time. A file that cannot be used is complained of and left out."""
    cutter = kit() if any(isinstance(face, Source) for face in faces) else None

    def opened(face: Case | Source) -> Case | str:
        if isinstance(face, Case):
            return face
        assert cutter
        try:
            return cutter.cut(face, read_picture(face.path))
        except BayesLensError as error:
            return str(error) if face.path.name in str(error) else f"{face.name}: {error}"

    for start in range(0, len(faces), _BATCH):
        with stage(start / len(faces), min((start + _BATCH / 2) / len(faces), 1), "Restoring faces"):
            batch = parallel_map(opened, faces[start : start + _BATCH])
        for problem in batch:
            if isinstance(problem, str):
                complain(problem)
        if cases := {start + at: case for at, case in enumerate(batch) if isinstance(case, Case)}:
            yield cases


def export_faces(
    faces: Sequence[Case | Source],
    paths: Sequence[Path],
    restorer: Restorer,
    kit: Callable[[], Kit],
    prepare: Callable[[Path], None],
    complain: Callable[[str], None],
) -> int:
    """Restore and write the faces, and count those written. `prepare` may refuse a path by raising."""
    written = 0
    for cases in open_cases(faces, kit, complain):
        with silent():
            results = restore_cases(restorer, list(cases.values()))
        for (at, case), result in zip(cases.items(), results, strict=True):
            try:
                prepare(paths[at])
                case.write(paths[at], result.pixels, restorer.method)
            except BayesLensError as error:
                complain(str(error))
                continue
            written += 1
            if case.doubtful:
                complain(
                    f"The eyes of {case.name} were hard to find: check its result, and mark them if it is askew."
                )
    return written
