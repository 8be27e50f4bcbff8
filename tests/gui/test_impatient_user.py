from random_walk import Walk


def test_a_random_walk_meets_no_exception_stale_result_or_leaked_thread(qtbot, tmp_path):
    with Walk(tmp_path, seed=1).running() as walk, qtbot.captureExceptions() as exceptions:
        for _ in range(400):
            walk.step()
            assert not exceptions, list(walk.history)
