"""The one batch export: outputs mirror the tree of their inputs, and one failure does not stop the rest."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.images.output import ExportOptions, Output
from bayeslens.engine.images.suffixes import RAW_SUFFIXES, TIFF_SUFFIXES, is_image_name
from bayeslens.engine.images.tree import ImageFile
from bayeslens.engine.jobs import in_stages, stage
from bayeslens.engine.wording import counted

T = TypeVar("T")


@dataclass
class BatchReport:
    written: list[Path] = field(default_factory=list)
    #: A sentence for each input that failed.
    problems: list[str] = field(default_factory=list)

    def summary(self, folder: Path, noun: str = "images") -> str:
        """Such as "Wrote 3 of 4 images to out.", followed by the problems."""
        total = counted(len(self.written) + len(self.problems), noun.removesuffix("s"), noun)
        return " ".join([f"Wrote {len(self.written):,} of {total} to {folder}.", *self.problems])


def plan_outputs(
    inputs: Sequence[ImageFile | str],
    target: Path,
    options: ExportOptions | None = None,
    *,
    overwrite: bool = False,
    advice: str = Output.advice,
) -> list[Output]:
    """A distinct output for each input, which is a listed file or a relative name such as "ann/1.jpg".

    `target` is a folder, which need not exist, or the name of an image file if there is one input.
    """
    template = Output(target, options or ExportOptions(), overwrite, advice=advice)
    if _names_one_file(target, len(inputs)):
        return [template]
    names = [PurePosixPath(item if isinstance(item, str) else item.name) for item in inputs]
    suffixes = [_suffix_for(name, template.options) for name in names]
    wanted = Counter((_stem(name) + suffix).casefold() for name, suffix in zip(names, suffixes, strict=True))
    taken: set[str] = set()

    def claim(name: PurePosixPath, suffix: str, contested: bool) -> Path:
        stem = str(name) if contested and name.suffix != suffix else _stem(name)
        free, copies = stem + suffix, 1
        while free.casefold() in taken:
            copies += 1
            free = f"{stem} ({copies}){suffix}"
        taken.add(free.casefold())
        return target / free

    paths = [
        claim(name, suffix, wanted[(_stem(name) + suffix).casefold()] > 1)
        for name, suffix in zip(names, suffixes, strict=True)
    ]
    outputs = []
    for name, path in zip(names, paths, strict=True):
        fixed = template.options.format or path.suffix.lower() in TIFF_SUFFIXES
        tiff_path = None if fixed else claim(name, ".tif", f"{_stem(name)}.tif".casefold() in taken)
        outputs.append(replace(template, path=path, tiff_path=tiff_path, nesting=len(name.parts) - 1))
    return outputs


def run_batch(
    inputs: Sequence[T],
    outputs: Sequence[Output],
    export: Callable[[T, Output], Path],
    on_failed: Callable[[str], None] = lambda problem: None,
) -> BatchReport:
    """Call `export`, which returns what `Output.write` does, for each input in turn, with progress."""
    report = BatchReport()
    for (item, output), step in in_stages(list(zip(inputs, outputs, strict=True))):
        name = str(getattr(item, "name", output.path.name))
        try:
            with step, stage(0, 1, name, keep_text=True):
                output.refuse_existing()
                report.written.append(export(item, output))
        except (BayesLensError, MemoryError) as error:
            problem = "There is not enough memory." if isinstance(error, MemoryError) else str(error)
            named = PurePosixPath(name).name in problem or os.fspath(output.path) in problem
            report.problems.append(problem if named else f"{name}: {problem}")
            on_failed(report.problems[-1])
    return report


def _stem(name: PurePosixPath) -> str:
    return str(name.with_suffix("") if is_image_name(name.name) else name)


def _suffix_for(name: PurePosixPath, options: ExportOptions) -> str:
    if options.format:
        return f".{options.format}"
    if name.suffix.lower() in (".tif", ".tiff"):
        return name.suffix
    if name.suffix.lower() in (*TIFF_SUFFIXES, *RAW_SUFFIXES) or options.depth == "float":
        return ".tif"
    return name.suffix if name.suffix.lower() == ".png" else ".png"


def _names_one_file(target: Path, count: int) -> bool:
    with explaining_os_errors("write", target):
        if target.is_dir() or not (is_image_name(target.name) or target.exists()):
            return False
    if count > 1:
        raise BayesLensError(
            f"{target} names one file, but there are {count} images; give a folder after -o."
        )
    return True
