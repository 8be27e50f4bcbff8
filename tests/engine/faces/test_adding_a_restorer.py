import json
import zipfile

import numpy as np
import pytest
from face_folders import registering_lift, write_faces

from bayeslens.engine import fit_restorer, load_restorer, read_image
from bayeslens.engine.cli.main import main


@registering_lift()
def test_the_api_the_flags_the_scores_the_file_and_the_record_follow(faces, tmp_path, monkeypatch, capsys):
    sets = faces.images[:9], faces.points[:9], faces.images[9:18], faces.points[9:18]
    lifted = fit_restorer(*sets, method="lift", levels=3).restore(faces.images[0])
    np.testing.assert_allclose(lifted, np.minimum(faces.images[0] + 3, 255), atol=1e-3)

    monkeypatch.chdir(tmp_path)
    truth = write_faces(tmp_path / "faces", range(7))
    words = "restore --experiment faces --size 65x46 --degradation blur=0 --method lift"
    assert main([*words.split(), "--levels", "7", "-o", "out", "--save", "my.restorer"]) == 0
    assert "\nLift " in capsys.readouterr().out
    written = min((tmp_path / "out").glob("*.png"))
    expected = truth.images[truth.names.index(written.stem)].round() + 7
    np.testing.assert_array_equal(read_image(written), np.minimum(expected, 255))
    assert b"lift, levels 7" in written.read_bytes()

    with zipfile.ZipFile("my.restorer") as archive:
        stored = json.loads(archive.read("restorer.json"))["restorer"]
    assert (stored["model"], stored["fitted_with"]) == ({"added": 7}, {"method": "lift", "levels": 7})
    assert load_restorer("my.restorer").restorer.restore(np.zeros((65, 46))) == pytest.approx(7)
    assert main([*words.split(), "--levels", "99"]) == 1 and "from 0 to 50" in capsys.readouterr().err
