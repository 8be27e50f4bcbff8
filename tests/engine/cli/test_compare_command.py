import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import stats
from skimage import data, metrics

from bayeslens.engine import BayesLensError, add_noise, denoise, psnr, read_image, write_image
from bayeslens.engine.cli.commands import COMMANDS
from bayeslens.engine.cli.main import main
from bayeslens.engine.cli.parser import StrictParser
from bayeslens.engine.denoising.compare.scoreboard import run, store
from bayeslens.engine.denoising.compare.scoreboard.summary import paired_difference

PHOTOS = {
    "a.png": data.camera()[100:164, 200:280],
    "b.png": data.astronaut()[60:124, 180:260],
    "sub/a.png": data.coins()[100:164, 100:164],
}
COUNTING = "def f(image, sigma):\n    open('calls', 'a').write('x')\n    return image * 0.9\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos/sub").mkdir(parents=True)
    for name, pixels in PHOTOS.items():
        write_image(Path("photos", name), pixels)
    Path("mine.py").write_text(COUNTING)


def compare(words):
    return main(["compare", *words.split()])


def rows(name="s.csv"):
    return list(csv.DictReader(Path(name).read_text("utf-8").splitlines()))


def files():
    return sorted(
        path.as_posix() for path in Path().rglob("*") if path.is_file() and path.parts[0] != "photos"
    )


def calls():
    return len(Path("calls").read_text())


def test_every_score_is_that_of_the_api_and_the_summary_is_scipys(capsys):
    assert (
        compare("photos --sigma 15 --method mmse --sigma 30 --method mine.py:f --stride 8 --scores s.csv")
        == 0
    )
    assert files() == ["calls", "mine.py", "s.csv"]
    assert list(rows()[0]) == [
        "image",
        "method",
        "sigma",
        "psnr",
        "ssim",
        "seconds",
        "fit_seconds",
        "settings",
    ]
    assert len(rows()) == 12
    truth = {}
    for row in rows():
        clean, sigma = PHOTOS[row["image"]], float(row["sigma"])
        noisy = add_noise(clean, sigma)
        result = (
            denoise(noisy, sigma, method="mmse", stride=8).image if row["method"] == "mmse" else noisy * 0.9
        )
        expected = metrics.peak_signal_noise_ratio(clean.astype(np.float32), result, data_range=255)
        assert float(row["psnr"]) == pytest.approx(expected, abs=1e-3)
        truth.setdefault((row["method"], sigma), []).append(expected)
    own, base = truth["mine.py:f", 30], truth["mmse", 30]
    low, high = stats.ttest_rel(own, base).confidence_interval()
    expected = (
        f"mine.py:f 30 {np.mean(own):.2f} {np.mean(own) - np.mean(base):+.2f} {low:+.2f} to {high:+.2f}"
    )
    assert expected in " ".join(capsys.readouterr().out.replace("−", "-").split())


@pytest.mark.parametrize("count", [2, 3, 12, 500])
def test_paired_intervals_are_scipys(rng, count):
    first = rng.normal(30, 3, count)
    second = first + rng.normal(0.2, 0.5, count)
    difference = paired_difference([*first, np.inf], [*second, np.inf])
    assert difference.interval == pytest.approx(
        tuple(stats.ttest_rel(first, second).confidence_interval()), rel=1e-9
    )
    assert paired_difference([31], [30]).interval is None


def test_the_manuals_function_has_ten_lines_and_beats_mmse():
    manual = (Path(__file__).parents[3] / "docs" / "compare.md").read_text("utf-8")
    Path("mine.py").write_text(source := re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    assert len([line for line in source.splitlines() if line]) <= 10
    assert compare("photos --sigma 25 --method mmse mine.py --stride 8 --scores s.csv") == 0
    scores = np.array([float(row["psnr"]) for row in rows()])
    assert (scores[1::2] > scores[::2]).all()


def test_an_interrupted_run_goes_on_where_it_stopped(monkeypatch, capsys):
    words, append = "photos --sigma 10 20 --method mine.py:f --scores s.csv", run.append_score

    def interrupt_the_third(path, score):
        if calls() == 3:
            with path.open("a") as file:
                file.write('{"image": "b.p')
            raise KeyboardInterrupt
        append(path, score)

    with monkeypatch.context() as patch:
        patch.setattr(run, "append_score", interrupt_the_third)
        assert compare(words) == 130
    assert files() == ["calls", "mine.py", "s-unfinished.scoreboard"]
    assert compare(words) == 0
    assert "Kept 2 of 6 scores" in capsys.readouterr().out
    assert (calls(), len(rows()), files()) == (7, 6, ["calls", "mine.py", "s.csv"])


def test_a_kept_board_is_added_to_and_only_what_changed_is_scored_again(capsys):
    words = "photos --sigma 10 --method mine.py:f --board b.scoreboard"
    assert (compare(words), compare(f"{words} --method wavelet"), calls()) == (0, 0, 3)
    words += " --method wavelet"
    write_image("photos/a.png", PHOTOS["a.png"][::-1, 1:])
    assert (compare(words), calls()) == (0, 4)
    Path("mine.py").write_text(COUNTING.replace("0.9", "0.8"))
    assert (compare(words), calls()) == (0, 7)
    before = Path("b.scoreboard").read_bytes()
    for other in ("photos --sigma 10 --method wavelet --board b.scoreboard", f"{words} --seed 1"):
        assert compare(other) == 1
        assert "--overwrite" in capsys.readouterr().err
    assert (Path("b.scoreboard").read_bytes(), calls()) == (before, 7)


def test_a_failing_method_or_file_costs_only_its_own_scores(capsys):
    Path("photos/broken.png").write_text("no image")
    Path("mine.py").write_text(
        "import os\ndef f(image, sigma):\n    return image if image.ndim == 2 else os._exit(1)"
    )
    assert compare("photos --sigma 10 --method mine.py:f wavelet --scores s.csv") == 1
    printed = capsys.readouterr()
    assert [(row["image"], row["method"][0]) for row in rows()] == [
        *(("a.png", "m"), ("a.png", "w"), ("b.png", "w"), ("sub/a.png", "m"), ("sub/a.png", "w"))
    ]
    assert len(printed.err.splitlines()) == 2
    assert "2 of 4" in printed.out


def test_exported_inputs_are_exact_and_a_folder_made_from_them_scores_like_the_function(capsys):
    assert compare("photos --sigma 12.5 40 --method noisy mine.py:f --images out --scores s.csv") == 0
    for name, clean in PHOTOS.items():
        stored = tifffile.imread(Path("out/noisy/sigma12.5", name).with_suffix(".tif"))
        assert np.array_equal(stored, add_noise(clean, 12.5))
    assert compare("photos --sigma 12.5 40 --method out/mine.py-f --scores t.csv") == 0
    assert [row["psnr"] for row in rows("t.csv")] == [row["psnr"] for row in rows()[1::2]]
    assert {row["seconds"] for row in rows("t.csv")} == {""}
    Path("out/mine.py-f/sigma40").rename("flat")
    assert compare("photos --sigma 40 --method flat") == 0
    assert compare("photos --sigma 12.5 40 --method flat") == 1
    assert "does not say at which σ" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("noisy", "clean", "words"),
    [
        ("p/x_real.png", "p/x_mean.tif", "p --pairs _real _mean"),
        ("p/x.png", "p/x_gt.png", "p --pairs EMPTY _gt"),
        ("p/noisy/x.png", "p/clean/x.png", "p --pairs noisy clean"),
        ("p/x.png", "q/x.png", "p --reference q"),
        ("p/x.png", "q/y.png", "p/x.png --reference q/y.png"),
    ],
)
def test_a_real_noisy_image_is_scored_against_its_reference(noisy, clean, words):
    truth = PHOTOS["a.png"]
    for name, pixels in ((noisy, add_noise(truth, 15)), (clean, truth)):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_image(name, pixels, dtype=np.uint8)
    arguments = [
        word.replace("EMPTY", "") for word in f"{words} --method noisy wavelet --scores s.csv".split()
    ]
    assert main(["compare", *arguments]) == 0
    given = read_image(noisy)
    expected = [psnr(truth, given), psnr(truth, denoise(given, method="wavelet").image)]
    assert [float(row["psnr"]) for row in rows()] == pytest.approx(expected, abs=1e-3)
    assert json.loads(rows()[1]["settings"])["reference"] == Path(clean).name


def test_a_stack_is_scored_whole_and_equal_names_stay_apart():
    stack = np.stack([PHOTOS["a.png"], PHOTOS["a.png"][::-1] // 2])
    tifffile.imwrite("z.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    words = "z.tif photos/a.png photos/sub/a.png --sigma 10 --method mine.py:f --neighbours 0"
    assert compare(f"{words} --images out --scores s.csv") == 0
    assert [row["image"] for row in rows()] == ["z.tif", "photos/a.png", "sub/a.png"]
    error = np.mean((tifffile.imread("out/mine.py-f/sigma10/z.tif") - stack) ** 2)
    assert float(rows()[0]["psnr"]) == pytest.approx(10 * np.log10(255**2 / error), abs=1e-3)


def test_denoise_takes_an_own_function_too():
    assert main(["denoise", "photos/a.png", "-o", "a.tif", "--method", "mine.py:f", "--depth", "float"]) == 0
    assert np.allclose(read_image("a.tif"), PHOTOS["a.png"] * 0.9)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("photos", "Give --sigma"),
        ("photos --sigma -1", "--sigma must be"),
        ("photos --sigma 5 --method msme", "FILE.py:FUNCTION"),
        ("photos --sigma 5 --method mine.py:f --baseline map", "--baseline must be one of mine.py:f"),
        ("photos --sigma 5 --method mine.py:f --scores mine.py --overwrite", "is an input"),
        ("photos --sigma 5 --method mine.py:f --table t.doc", ".tex"),
        ("photos --sigma 5 --method mine.py:f --board photos/b.png", "is an input"),
        ("photos --pairs _real _mean", "No image has “_real”"),
        ("photos --reference photos/a.png", "there are 3 images"),
    ],
)
def test_a_mistake_is_refused_before_any_work(words, message, capsys):
    assert compare(words) == 1
    assert message in capsys.readouterr().err
    assert files() == ["mine.py"]


@pytest.mark.parametrize(
    "words",
    [
        "denoise photos -o out --sigma 15 --sigma 25",
        "denoise photos -o out --method mmse --method map",
        "denoise photos -o out --keep-place --no-keep-place",
        "compare photos --sigma 5 --scores a.csv --scores b.csv",
        "convert photos -o a.csv --output b.csv",
        "experiment stability --seed 1 --seed 2",
    ],
)
def test_no_command_reduces_a_repeated_flag_to_its_last_value(words, capsys):
    assert words.split()[0] in COMMANDS
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    assert "given twice" in capsys.readouterr().err


def test_a_parser_forgets_between_uses_and_lets_a_flag_agree_with_itself():
    parser = StrictParser()
    parser.add_argument("--one")
    parser.add_argument("--many", nargs="+", default=["default"])
    assert vars(parser.parse_args(["--many", "a", "--one", "x", "--many", "b", "--one", "x"])) == {
        "one": "x",
        "many": ["a", "b"],
    }
    assert vars(parser.parse_args(["--one", "y"])) == {"one": "y", "many": ["default"]}


def test_a_damaged_scoreboard_is_read_or_refused_with_its_name():
    assert compare("photos --sigma 0 10 --method noisy --board b.scoreboard") == 0
    path = Path("b.scoreboard")
    assert store.read_board(path).scores["a.png", 0, "noisy"].psnr == np.inf
    lines, refused = [json.loads(line) for line in path.read_text().splitlines()], 0
    for line in lines[:2]:
        for key, kept in line.items():
            for odd in (None, -1, "x", [], [[]], {"x": []}, 10**400):
                line[key] = odd
                path.write_text("\n".join(map(json.dumps, lines)))
                try:
                    store.read_board(path)
                except BayesLensError as error:
                    refused += "b.scoreboard" in str(error)
            line[key] = kept
    assert refused > 80
