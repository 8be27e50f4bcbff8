"""What a scoreboard adds to its methods' own time: reading, adding noise, passing images, scoring and storing."""

import re
import tempfile
from pathlib import Path

from measure import data_folder, run_sections, seconds, verdict

from bayeslens.engine.denoising.compare.own.spec import name_methods
from bayeslens.engine.denoising.compare.references import pair_by_name
from bayeslens.engine.denoising.compare.scoreboard.board import Setup, named_images
from bayeslens.engine.denoising.compare.scoreboard.run import Keeping, run_board
from bayeslens.engine.denoising.inputs import NEIGHBOURS
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.images import list_inputs
from bayeslens.engine.options import default_values

MANUAL = Path(__file__).parents[2] / "docs" / "compare.md"
OPTIONS = default_values([*DENOISERS.options, NEIGHBOURS])


def images(folder):
    return named_images(list_inputs([data_folder() / folder]).images)


def added_share(setup):
    """The run's time over that which the methods themselves took, less 1. The estimators' one fit counts once."""
    first = dict(list(setup.images.items())[:1])
    run_board(
        Setup(first, setup.levels[:1], setup.methods, setup.options, setup.added, setup.own, setup.references)
    )
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        keeping = Keeping(Path(folder, "kept.scoreboard"))
        total = seconds(lambda: run_board(setup, keeping=keeping, on_score=scores.append))
    assert not [score.problem for score in scores if score.problem]
    fits = {(score.image, score.level): score.fit_seconds for score in scores if score.fit_seconds}
    own = sum(score.seconds or 0 for score in scores) + sum(fits.values())
    print(f"{len(scores)} scores in {total:.2f} s: {1000 * (total - own) / len(scores):.1f} ms more for each")
    return total / own - 1


def default():
    setup = Setup(images("set12"), (15, 25, 50), ("noisy", "mmse", "nonlocal", "auto"), OPTIONS)
    verdict("added to the command's default methods on Set12", added_share(setup), at_most=0.1)


def own():
    with tempfile.TemporaryDirectory() as folder:
        example = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        (file := Path(folder, "mine.py")).write_text(example, "utf-8")
        methods, specs = name_methods(["mmse", f"{file}:denoise"], DENOISERS)
        setup = Setup(images("set12"), (15, 25, 50), methods, OPTIONS, own=specs)
        verdict("added to MMSE and the manual's function on Set12", added_share(setup), at_most=0.1)


def real():
    found = images("real-pairs/cc")
    pairs = pair_by_name(list(found.values()), "_real", "_mean")
    references = {name: pairs[path] for name, path in found.items() if path in pairs}
    noisy = {name: found[name] for name in references}
    setup = Setup(noisy, (None,), ("noisy", "mmse", "nonlocal", "auto"), OPTIONS, None, {}, references)
    verdict("added to the command's default methods on real pairs", added_share(setup), at_most=0.1)


def quickest():
    for methods, options in (
        (("mmse",), {}),
        (("map", "mmse", "random-omp"), {"stride": 8}),
        (("wavelet",), {}),
    ):
        setup = Setup(images("set12"), (15, 25, 50), methods, OPTIONS | options)
        verdict(f"added to {', '.join(methods)} {options or ''} on Set12", added_share(setup), at_most=0.1)


if __name__ == "__main__":
    run_sections(default, own, real, quickest)
