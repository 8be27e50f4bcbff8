"""A scoreboard in brief: means, paired differences with their confidence intervals, and the data of its plots."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from bayeslens.engine.denoising.compare.results import NOISY, duration
from bayeslens.engine.denoising.compare.scoreboard.board import Board, Score, Setup
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.figures import SERIES_COLOURS, Chart, Charts, Curve, TextTable
from bayeslens.engine.wording import counted

CONFIDENCE = 0.95
#: Headers of the table.
PSNR, GAIN, INTERVAL = "PSNR (dB)", "Gain (dB)", f"{CONFIDENCE:.0%} interval"
# As in the experiments and on the Patch page.
_USUAL_COLOURS = {"mmse": 0, "random-omp": 1, "auto": 2, "map": 3, "median": 4}


@dataclass(frozen=True)
class Difference:
    """The mean of paired differences in dB, with Student's interval for it. One pair gives no interval."""

    mean: float
    interval: tuple[float, float] | None
    count: int

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class Summary:
    """One method at one noise level, over the images that it has scores for."""

    method: str
    level: float | None
    count: int
    psnr: float | None
    ssim: float | None
    #: The median, since a method's first image also pays for its imports. It includes any fit of a prior.
    seconds: float | None
    #: Its PSNR less the baseline's, on the images that both have.
    gain: Difference | None


def paired_difference(first: Sequence[float], second: Sequence[float]) -> Difference | None:
    """Of `first` less `second`. Pairs that are not finite are left out."""
    from scipy.special import stdtrit

    differences = [a - b for a, b in zip(first, second, strict=True) if math.isfinite(a - b)]
    if not differences:
        return None
    count, mean = len(differences), statistics.fmean(differences)
    if count == 1:
        return Difference(mean, None, 1)
    error = math.sqrt(math.fsum((each - mean) ** 2 for each in differences) / (count - 1) / count)
    reach = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2)) * error
    return Difference(mean, (mean - reach, mean + reach), count)


def default_baseline(setup: Setup) -> str:
    """The first method that does something."""
    return next((method for method in setup.methods if method != NOISY), NOISY)


def summarise(board: Board, baseline: str | None = None) -> list[Summary]:
    """For each level, each method in turn."""
    setup = board.setup
    baseline = baseline or default_baseline(setup)
    scored: dict[tuple[float | None, str], dict[str, Score]] = {
        (level, method): {} for level in setup.levels for method in setup.methods
    }
    for score in board.scores.values():
        if score.psnr is not None:
            scored[score.level, score.method][score.image] = score
    summaries = []
    for (level, method), scores in scored.items():
        base = scored[level, baseline] if method != baseline else {}
        shared = [image for image in scores if image in base]
        gain = paired_difference(*([each[image].psnr or 0.0 for image in shared] for each in (scores, base)))
        times = _known(s.seconds + (s.fit_seconds or 0) for s in scores.values() if s.seconds is not None)
        psnrs, ssims = _known(s.psnr for s in scores.values()), _known(s.ssim for s in scores.values())
        psnr, ssim = (statistics.fmean(values) if values else None for values in (psnrs, ssims))
        seconds = statistics.median(times) if times else None
        summaries.append(Summary(method, level, len(scores), psnr, ssim, seconds, gain))
    return summaries


def summary_columns(
    setup: Setup, summaries: Sequence[Summary], baseline: str
) -> dict[str, list[tuple[str, float | str | None]]]:
    """By header, each summary's text and the value to sort it by. Columns that would say nothing are left out."""
    total = len(setup.images)
    columns: dict[str, list[tuple[str, float | str | None]]] = {
        "Method": [(setup.title(each.method), setup.title(each.method).casefold()) for each in summaries]
    }
    if setup.levels != (None,):
        columns["σ"] = [(number(each.level, "g"), each.level) for each in summaries]
    columns[PSNR] = [(number(each.psnr, ".2f"), each.psnr) for each in summaries]
    if len(setup.methods) > 1:
        gains = [
            0.0 if each.method == baseline else each.gain.mean if each.gain else None for each in summaries
        ]
        columns[GAIN] = [
            ("baseline" if each.method == baseline else number(gain, "+.2f"), gain)
            for each, gain in zip(summaries, gains, strict=True)
        ]
        if total > 1:
            intervals = [each.gain.interval if each.gain else None for each in summaries]
            columns[INTERVAL] = [
                (" to ".join(number(end, "+.2f") for end in ends), ends[0]) if ends else ("", None)
                for ends in intervals
            ]
    columns["SSIM"] = [(number(each.ssim, ".4f"), each.ssim) for each in summaries]
    columns["Time"] = [(duration(each.seconds), each.seconds) for each in summaries]
    if any(each.count < total for each in summaries):
        columns["Images"] = [(f"{each.count:,} of {total:,}", each.count) for each in summaries]
    return columns


def best_cells(setup: Setup, summaries: Sequence[Summary]) -> set[tuple[int, str]]:
    """The row and header of the best PSNR and SSIM of each level, among the methods that scored every image."""
    best = set()
    for header, values in ((PSNR, [s.psnr for s in summaries]), ("SSIM", [s.ssim for s in summaries])):
        for level in setup.levels:
            rivals = {
                row: value
                for row, (each, value) in enumerate(zip(summaries, values, strict=True))
                if each.level == level and each.count == len(setup.images) and value is not None
            }
            best |= {
                (row, header) for row in rivals if len(rivals) > 1 and rivals[row] == max(rivals.values())
            }
    return best


def typical_image(board: Board, summary: Summary, baseline: str) -> str:
    """The one on which a method's gain is the median; for the baseline, its PSNR."""

    def psnr(image: str, method: str) -> float | None:
        score = board.scores.get((image, summary.level, method))
        return score.psnr if score else None

    gains = {
        image: own - (psnr(image, baseline) or 0) * (summary.method != baseline)
        for image in board.setup.images
        if (own := psnr(image, summary.method)) is not None
    }
    ranked = sorted(gains, key=gains.__getitem__)
    return ranked[len(ranked) // 2] if ranked else next(iter(board.setup.images))


def summary_table(board: Board, baseline: str | None = None) -> TextTable:
    setup = board.setup
    baseline = baseline or default_baseline(setup)
    summaries = summarise(board, baseline)
    columns = summary_columns(setup, summaries, baseline)
    best = {(row, list(columns).index(header)) for row, header in best_cells(setup, summaries)}
    rows = zip(*([text for text, _ in cells] for cells in columns.values()), strict=True)
    gain = f" The gain is over {setup.title(baseline)}, image by image." * (len(setup.methods) > 1)
    return TextTable(tuple(columns), tuple(rows), f"{describe(board)}{gain}", best)


def describe(board: Board) -> str:
    """A sentence that says what was scored, with the options that are not at their defaults."""
    setup = board.setup
    lacking = not board.complete or any(score.problem for score in board.scores.values())
    images = "up to " * (lacking and len(setup.images) > 1) + counted(len(setup.images), "image")
    noise = f"{setup.added} noise added (seed {setup.options['seed']})" if setup.added else "real noise"
    changed = {
        f"{option.label.lower()} {setup.options[option.name]}": None
        for method in setup.methods
        if method in DENOISERS
        for option in DENOISERS[method].options
        if option.name != "seed" and setup.options[option.name] != option.default
    }
    return f"Means over {images} with {', '.join([noise, *changed])}."


def charts(board: Board) -> Charts:
    """PSNR against σ, if there are several, and against time, where each method is its mean over the levels.

    The noisy input is left out, since it would squeeze the methods together.
    """
    setup, summaries = board.setup, sorted(summarise(board), key=lambda each: each.level or 0)
    lines, points = [], []
    for method, colour in _colours([method for method in setup.methods if method != NOISY]).items():
        own = [each for each in summaries if each.method == method and each.psnr is not None]
        title, psnrs, times = setup.title(method), _known(s.psnr for s in own), _known(s.seconds for s in own)
        if own:
            lines.append(Curve(title, _known(each.level for each in own), psnrs, colour))
        if len(times) == len(setup.levels):
            points.append(
                Curve(title, [statistics.fmean(times)], [statistics.fmean(psnrs)], colour, "points")
            )
    several = len(setup.levels) > 1
    against_time = Chart("Seconds for an image", PSNR + ", mean over σ" * several, tuple(points), log_x=True)
    against_sigma = [Chart("Noise σ", PSNR, tuple(lines))] * several
    return Charts("Scoreboard", (*against_sigma, against_time), describe(board))


def number(value: float | None, form: str) -> str:
    return (
        ""
        if value is None or math.isnan(value)
        else format(value, form).replace("-", "−").replace("inf", "∞")
    )


def _colours(methods: Sequence[str]) -> dict[str, int]:
    """Each method's place in the palette. Those without a usual one take the free ones first."""
    taken = {_USUAL_COLOURS.get(method) for method in methods}
    others = cycle(sorted(range(len(SERIES_COLOURS)), key=taken.__contains__))
    return {
        method: _USUAL_COLOURS[method] if method in _USUAL_COLOURS else next(others) for method in methods
    }


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None and not math.isnan(value)]
