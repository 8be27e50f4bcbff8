"""Files of version 1, as the manual describes them. They must always open, so never write them again."""

import json
from dataclasses import replace

import pytest

from bayeslens.engine import BayesLensError
from bayeslens.engine.denoising.compare.own.spec import OwnSpec
from bayeslens.engine.denoising.compare.saved import read_comparison, write_comparison
from bayeslens.engine.denoising.compare.scoreboard.store import read_board, write_board
from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise
from bayeslens.engine.denoising.noise.model import Grain
from bayeslens.engine.denoising.samples import sample_paths

COMPARISON = """{"format": "bayeslens-comparison", "version": 1, "image": "in/é.tif", "plane": [3, 1],
"added_noise": null, "sigma": 12.5, "reference": "sample:camera.png", "options": {"stride": 8, "seed": 4},
"given_noise": {"0": 7, "1": {"gain": 2, "offset": 5, "read_noise": 1.5, "correlation": [0, 0.1]},
"2": {"sigma": 3, "brightness": [0, 255], "gains": [0.5, 1.5], "spectrum": [[1, 2, 3, 4]]}},
"own": {"mine.py:f": {"kind": "function", "path": "../mine.py", "function": "f"}}, "panes": ["mmse", "mine.py:f"],
"look": "difference", "base": "mmse", "wipe": true, "view": [1, 2, 30, 40], "levels": [0, 100]}"""
HEAD = """{"format": "bayeslens-scoreboard", "version": 1, "methods": ["mmse", "theirs/"], "added_noise": null,
"own": {"theirs/": {"kind": "folder", "path": "theirs", "function": ""}}, "levels": [null], "options": {"stride": 8},
"images": {"a.png": "in/a.png"}, "references": {"a.png": "clean/a.png"}}"""
SCORE = """{"image": "a.png", "method": "mmse", "digest": "ab", "settings": "{}", "problem": "", "level": null,
"sigma": 12.5, "psnr": 30.25, "ssim": "nan", "seconds": 0.1, "fit_seconds": 0.2}"""


def test_a_comparison_opens_whole_and_survives_being_saved_elsewhere(tmp_path):
    (path := tmp_path / "a.comparison").write_text(COMPARISON, "utf-8-sig")
    saved = read_comparison(path)
    assert (saved.image, saved.reference, saved.index) == (tmp_path / "in/é.tif", sample_paths()[0], (3, 1))
    assert saved.given == {
        0: 7,
        1: ShotNoise(2, 5, 1.5, (0, 0.1)),
        2: NoiseModel(3, (0, 255), (0.5, 1.5), ((1, 2, 3, 4),)),
    }
    assert saved.own == {"mine.py:f": OwnSpec("function", tmp_path.parent / "mine.py", "f")}
    assert (saved.options["stride"], saved.options["runs"], saved.view, saved.wipe) == (
        8,
        20,
        (1, 2, 30, 40),
        True,
    )
    (tmp_path / "other").mkdir()
    changed = replace(saved, added="camera", given={**saved.given, 3: Grain(4, understated=1.5)})
    write_comparison(copy := tmp_path / "other" / "b.comparison", changed)
    assert read_comparison(copy) == changed


def test_an_odd_value_in_a_comparison_is_never_more_than_a_clear_error(tmp_path):
    path, content, refused = tmp_path / "a.comparison", json.loads(COMPARISON), 0
    for part in (content, *map(content["given_noise"].get, "12"), content["own"]["mine.py:f"]):
        for key, kept in part.items():
            for odd in (None, -1, "x", [[]], {"x": []}, 10**400):
                part[key] = odd
                path.write_text(json.dumps(content))
                try:
                    read_comparison(path)
                except BayesLensError as error:
                    refused += str(error).startswith(f"Cannot open {path}")
            part[key] = kept
    assert refused > 120


def test_a_scoreboard_opens_whole_and_only_a_last_line_that_was_cut_short_is_left_out(tmp_path):
    text = "".join(line.replace("\n", " ") + "\r\n" for line in (HEAD, SCORE))
    (path := tmp_path / "a.scoreboard").write_text(text + '{"image": "a', newline="")
    board = read_board(path)
    assert board.rows() == [["a.png", "mmse", 12.5, 30.25, None, 0.1, 0.2, "{}"]]
    assert board.setup.references == {"a.png": tmp_path / "clean/a.png"}
    write_board(path, board)
    assert (read_board(path).setup, read_board(path).rows()) == (board.setup, board.rows())
    for spoiled in ('{"image": "a\n', SCORE.replace("\n", " ").replace("a.png", "b.png")):
        path.write_text(text + spoiled, newline="")
        with pytest.raises(BayesLensError, match="line 3"):
            read_board(path)
