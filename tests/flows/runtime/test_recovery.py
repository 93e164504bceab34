from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from audit.commands.run import record_failure


def test_a_run_that_is_stopped_as_it_starts_leaves_one_report(portal, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(portal.folder / "prefect"))
    from flows.runtime.recovery import record_if_unrecorded  # which imports Prefect

    def stopped(name):
        return SimpleNamespace(id=name, start_time=None, parameters={"config": portal.path})

    with ThreadPoolExecutor(2) as hooks:
        list(hooks.map(record_if_unrecorded, [stopped("first")] * 2))
    record_failure(portal.saved_config, KeyboardInterrupt(), flow_run="first")  # its own process, too late
    assert portal.verdicts == ["error"]
    record_if_unrecorded(stopped("second"))
    assert portal.verdicts == ["error", "error"]
