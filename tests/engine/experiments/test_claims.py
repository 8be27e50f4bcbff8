"""Each experiment shows what its description says it does."""

import csv

import numpy as np
import pytest

from bayeslens.engine import BayesLensError, run_experiment
from bayeslens.engine.cli.main import main
from bayeslens.engine.experiments.catalogue import EXPERIMENTS


def columns(name, **settings):
    table = run_experiment(name, **settings)
    drawn = {series.column for panel in EXPERIMENTS[name].panels for series in panel.series}
    assert drawn <= set(table.columns)
    return {column: np.array(table.column(column)) for column in table.columns}


@pytest.mark.parametrize("name", ["synthetic", "unequal", "random-size"])
def test_the_closed_form_is_the_exhaustive_one_and_the_estimators_keep_their_order(name):
    found = columns(name, size=3, levels=4)
    assert found["exhaustive"] == pytest.approx(found["mmse"], rel=1e-9)
    assert np.all(np.diff([found[method] for method in ("oracle", "mmse", "random-omp", "map")], axis=0) > 0)


def test_the_oracle_has_its_closed_form_error():
    found = run_experiment("synthetic", signals=20_000, levels=3, exhaustive=False, runs=1)
    sigma = np.array(found.column("sigma"))
    assert found.column("oracle") == pytest.approx(3 / 64 / (1 + sigma**2), rel=0.02)


def test_random_omp_never_closes_its_gap():
    found = columns("runs", signals=200, most_runs=2048)
    assert found["gap"][-1] > 5 * found["unbiased-gap"][-1]
    assert found["gap"][-1] > 0.8 * found["gap"][-2]
    assert found["gap"][0] == pytest.approx(found["unbiased-gap"][0], rel=0.3)


def test_only_the_forward_backward_pass_stays_exact():
    found = columns("stability", signals=5)
    assert found["forward-backward"].max() < 1e-13
    assert found["raw"][0] < 1e-15
    assert found["raw"][-1] > 1 > found["guarded"][-1] > 1e-6


def test_em_recovers_the_prior_better_than_the_papers_fit():
    found = columns("fitting", signals=2000, iterations=12)
    assert np.all(np.diff(found["em-likelihood"]) > 0)
    assert found["em-likelihood"][-1] == pytest.approx(found["true-likelihood"][-1], abs=0.1)
    for measure in ("std", "inclusion", "size"):
        assert found[f"em-{measure}-error"][-1] < found[f"paper-{measure}-error"][-1] / 2


def test_mmse_leads_map_on_images():
    found = columns("images", images=1)
    assert found["sigma"].tolist() == [10, 15, 20, 25, 30, 40, 50, 75]
    assert np.all(found["lead-em"] > 0.3)
    assert np.all(found["mmse-em"] > found["mmse"])
    assert found["lead"] == pytest.approx(found["mmse"] - found["map"])
    swept = columns("threshold", images=1)
    assert swept["mmse"].max() > swept["map"].max()


def test_minimax_converges_in_the_two_best_cases_only():
    found = columns("convergence", examples=600, trials=2)
    for case in ("function", "markov"):
        assert found[case][-1] < min(0.03, found[case][0] / 5)
    assert found["neither"][-1] > 0.2


def test_regret_follows_the_theory():
    found = columns("regret", trials=3)
    assert np.abs(found["learned"] - found["theory"]).mean() < 0.08


def test_every_restorer_is_scored_against_both_set_sizes_and_the_landmarks():
    table = run_experiment("faces", steps=2, camera=False)
    assert table.column("varied") == ["clean", "clean", "degraded", "degraded", "landmarks", "landmarks"]
    few, full = table.rows[:2]
    assert (few["clean"], full["clean"], full["landmarks"]) == (12, 80, 22)
    assert full["ridge"] > full["mean"] > full["input"]
    assert full["ridge"] > few["ridge"]


def test_the_command_writes_the_same_table_and_keeps_an_existing_file(tmp_path, capsys):
    words = [
        "experiment",
        "synthetic",
        "-o",
        str(tmp_path / "a.csv"),
        "--signals",
        "50",
        "--levels",
        "3",
        "--seed",
        "7",
    ]
    assert main(words) == 0
    header, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert header == ["sigma", "oracle", "map", "random-omp", "mmse", "exhaustive"]
    expected = run_experiment("synthetic", signals=50, levels=3, seed=7)
    assert [[float(cell) for cell in row] for row in rows] == [list(row.values()) for row in expected.rows]
    assert main(words) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_the_command_writes_the_plots_beside_the_table_or_alone(tmp_path, capsys):
    words = ["experiment", "stability", "--signals", "1"]
    assert main([*words, "-o", str(tmp_path / "a.csv"), "--figure", str(tmp_path / "a.svg")]) == 0
    assert main([*words, "-o", str(tmp_path / "b.svg")]) == 0
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert ">Forward-backward</text>" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    for flags, cause in ((["--figure", "a.doc"], "must end in .pdf"), (["--figure-width", "1"], "“Width”")):
        assert main([*words, "-o", str(tmp_path / "c.csv"), *flags]) == 1
        assert cause in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.svg", "b.svg"]


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("synthetic", {"size": 10}, "151,473,214,816 supports"),
        ("synthetic", {"size": 65}, "does not fit"),
        ("synthetic", {"signals": 0}, "Signals"),
        ("synthetic", {"lowest_sigma": 3}, "above the highest"),
        ("synthetic", {"colour": 1}, "setting of synthetic"),
        ("runs", {"signals": 100_000, "most_runs": 100_000}, "draws"),
        ("images", {"folder": "no such folder"}, "no such folder"),
        ("nothing", {}, "experiment must be"),
    ],
    ids=str,
)
def test_a_senseless_or_endless_setting_is_refused(name, settings, words):
    with pytest.raises(BayesLensError, match=words):
        run_experiment(name, **settings)
