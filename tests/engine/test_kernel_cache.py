"""Each test imports a small package of kernels again and again, as one run of a program after another would."""

import errno
import importlib
import os
import subprocess
import sys

import numba
import platformdirs
import pytest

from bayeslens.engine import runtime
from bayeslens.engine.jobs import Job
from bayeslens.engine.kernels import cache, work_clock

SOURCES = {
    "outer/main.py": """
from bayeslens.engine.kernels import kernel
from sample_kernels import settings
from sample_kernels.elsewhere.helpers import doubled, shifted
@kernel
def total(x):
    return doubled(x) + shifted(x) + settings.ATTRIBUTE + 0
@kernel
def width(size):
    return size.width
""",
    "elsewhere/helpers.py": """
from bayeslens.engine.kernels import inlined, kernel
from sample_kernels.settings import OFFSET, TABLE
@kernel
def doubled(x, factor=2):
    return factor * x + TABLE[1]
@inlined
def shifted(x):
    return x + OFFSET + 1000
""",
    "settings.py": """
import collections, numpy
OFFSET = 100
ATTRIBUTE = 20000
TABLE = numpy.array([0, 300000])
Size = collections.namedtuple("Size", "height width")
""",
}
TOTAL_OF_1 = 321103


class Package:
    def __init__(self, root):
        self.root = root / "sample_kernels"
        for name, source in SOURCES.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(source)

    def edit(self, name, old, new):
        assert old in SOURCES[name]
        (self.root / name).write_text(SOURCES[name].replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.startswith("sample_kernels")]:
            del sys.modules[name]

    def load(self):
        self.forget()
        return importlib.import_module("sample_kernels.outer.main")

    def run(self):
        """total(1), and whether that had to be compiled."""
        total = self.load().total
        return total(1), bool(total.stats.cache_misses)


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "user")
    package = Package(tmp_path)
    yield package
    package.forget()


def test_a_kernel_is_compiled_once_and_only_then_is_that_announced(package):
    texts = []
    job = Job(on_progress=lambda _, text: texts.append(text))
    assert job.run(package.run) == (TOTAL_OF_1, True)
    assert "Compiling" in texts[0]
    texts.clear()
    assert job.run(package.run) == (TOTAL_OF_1, False)
    assert not texts


@pytest.mark.parametrize(
    ("name", "old", "new", "change"),
    [
        ("outer/main.py", "+ 0", "+ 5", 5),
        ("elsewhere/helpers.py", "factor * x", "factor - x", -1),
        ("elsewhere/helpers.py", "factor=2", "factor=3", 1),
        ("elsewhere/helpers.py", "1000", "1007", 7),
        ("settings.py", "= 100", "= 104", 4),
        ("settings.py", "20000", "20003", 3),
        ("settings.py", "300000", "300006", 6),
    ],
)
def test_an_edit_to_anything_that_a_kernel_reaches_takes_effect(package, name, old, new, change):
    package.run()
    package.edit(name, old, new)
    assert package.run() == (TOTAL_OF_1 + change, True)


def test_an_edit_between_the_import_and_the_first_call_takes_effect_in_the_next_run(package):
    total = package.load().total
    package.edit("elsewhere/helpers.py", "1000", "1007")
    assert total(1) == TOTAL_OF_1
    assert package.run() == (TOTAL_OF_1 + 7, True)


def test_an_edit_to_the_fields_of_an_argument_takes_effect(package):
    main = package.load()
    assert main.width(main.settings.Size(height=1, width=2)) == 2
    package.edit("settings.py", "height width", "width height")
    main = package.load()
    assert main.width(main.settings.Size(height=1, width=2)) == 2


def test_each_type_of_argument_has_its_own_code(package):
    package.run()
    assert package.load().total(0.5) == TOTAL_OF_1 - 1.5


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (numba, "__version__", "9.9.9"),
        (cache, "_SIMD_SOURCE", b"edited"),
        (runtime, "describe_target", lambda _: "another processor"),
    ],
)
def test_a_new_numba_simd_or_processor_compiles_again(package, monkeypatch, owner, name, value):
    package.run()
    monkeypatch.setattr(owner, name, value)
    assert package.run() == (TOTAL_OF_1, True)


def test_an_untried_numba_is_cached_and_notices_edits_too(package, monkeypatch):
    monkeypatch.setattr(runtime, "NEWEST_NUMBA_TRIED", (0, 1))
    package.run()
    assert package.run() == (TOTAL_OF_1, False)
    package.edit("elsewhere/helpers.py", "1000", "1007")
    assert package.run() == (TOTAL_OF_1 + 7, True)


@pytest.mark.parametrize("broken", ["describe_target", "serialise_compiled", "deserialise_compiled"])
def test_a_numba_whose_insides_have_changed_only_costs_time_and_is_logged(
    package, monkeypatch, caplog, broken
):
    monkeypatch.setattr(runtime, broken, None)
    package.run()
    assert package.run() == (TOTAL_OF_1, True)
    assert "the compiled total" in caplog.text


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:2000] + bytes(byte ^ 1 for byte in data[2000:2100]) + data[2100:],
    ],
    ids=["empty", "cut short", "bits flipped"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(package, caplog, damage):
    package.run()
    for path in package.root.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert package.run() == (TOTAL_OF_1, True)
    assert package.run() == (TOTAL_OF_1, False)
    assert not caplog.text


def test_a_full_disk_only_costs_time_and_keeps_no_stale_code(package, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    package.run()
    package.edit("outer/main.py", "+ 0", "+ 5")
    monkeypatch.setattr(os, "fsync", full)
    assert package.run() == package.run() == (TOTAL_OF_1 + 5, True)
    assert not caplog.text


def test_an_installation_that_cannot_be_written_to_uses_the_users_cache(package, tmp_path):
    (package.root / "outer" / "__pycache__").touch()
    package.run()
    assert package.run() == (TOTAL_OF_1, False)
    assert list((tmp_path / "user").rglob("total.*.nbc"))


def test_numbas_cache_folder_is_obeyed(package, monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "chosen"))
    package.run()
    assert list((tmp_path / "chosen").rglob("total.*.nbc"))
    assert not list(package.root.rglob("*.nbc"))


def test_the_work_clock_stands_still_while_numba_compiles():
    with numba.core.event.trigger_event("numba:compiler_lock"):
        paused = work_clock()
        sum(range(100_000))
        assert work_clock() == paused
    sum(range(100_000))
    assert work_clock() > paused


def test_a_kernel_is_not_compiled_again_because_other_work_came_first():
    script = """
import sys, numba
earlier = [numba.types.UniTuple(numba.int8, count) for count in range(int(sys.argv[1]))]
from bayeslens.engine.denoising.groups.passes import _advance
from bayeslens.engine.kernels.fingerprint import fingerprint
print(fingerprint(_advance).hex())
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script, count]) for count in ("0", "50"))
    assert first == second
