import os
import signal
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A shell's background job ignores Ctrl+C, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """Public data sets, which are not part of the repository."""
    folder = os.environ.get("BAYESLENS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("BAYESLENS_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def user_data(tmp_path_factory, monkeypatch):
    """Stands in for the user's data folder, so that no test touches the real one."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: folder)
    return folder
