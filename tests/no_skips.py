"""A pytest plugin that fails the run if anything was skipped: `pytest -p tests.no_skips`."""

import pytest


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", [])
    if skipped and session.exitstatus == pytest.ExitCode.OK:
        reporter.write_line(f"\n{len(skipped)} skipped, which this run does not allow.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
