"""The tests' random walk through the window, 10,000 actions long: python endurance.py [ACTIONS [SEED]]"""

import gc
import os
import sys
import tempfile
import threading
import traceback
import warnings
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
sys.path.append(str(Path(__file__).parents[1]))

from measure import verdict
from PySide6.QtWidgets import QApplication
from random_walk import Walk

from bayeslens.gui.responsiveness import stay_responsive


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main(actions=10_000, seed=0):
    application = QApplication([])
    stay_responsive(application)
    faults, memory = [], []

    def note_fault(*fault):
        faults.append(fault[0])
        print("".join(traceback.format_exception(*fault)), list(walk.history), flush=True)

    sys.excepthook = note_fault
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as root, Walk(Path(root), seed).running() as walk:
        for done in range(1, actions + 1):
            try:
                walk.step()
            except Exception:
                note_fault(*sys.exc_info())
            if done % (actions // 10) == 0:
                memory.append(resident_megabytes())
                print(
                    f"{done} actions: {memory[-1]:.0f} MB, {len(gc.get_objects()):,} objects, "
                    f"{threading.active_count()} threads, "
                    f"longest stall {walk.longest_stall:.2f} s at {walk.stall_history}",
                    flush=True,
                )
                walk.longest_stall = 0
    unused = [name for name, count in walk.uses.items() if not count]
    print(
        f"Used {len(walk.uses) - len(unused)} of the {len(walk.uses)} controls that were on offer. Unused: {unused}"
    )
    verdict("exceptions, stale results and leaked threads", len(faults), at_most=0)
    verdict("memory in the last fifth / in the third fifth", max(memory[8:]) / max(memory[4:6]), at_most=1.1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
