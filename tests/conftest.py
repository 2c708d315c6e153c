import gc
import os

import jinja2
import pytest

# At Python's default of 700, collecting garbage takes a fifth of the suite's time.
gc.set_threshold(100_000)

pytest_plugins = ["tests.support.databases", "tests.support.shops"]

_SETTINGS = (
    "SHOPKEEPER_",
    "GOOGLE_",
    "GEMINI_",
    "APPROVAL_",
    "OTEL_EXPORTER",
    "OPENAI_",
    "ANTHROPIC_",
)


def pytest_collection_finish():
    gc.freeze()  # The imports live for ever, so the collector need not keep walking through them.


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skip means that something went untested."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FAIL_ON_SKIP") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True, scope="session")
def templates_compile_once():
    """Every shop has its own Jinja environment, and would compile the same pages again."""
    compiled, compile_ = {}, jinja2.Environment.compile

    def remembered(environment, source, name=None, *more, **options):
        if name is None:
            return compile_(environment, source, name, *more, **options)
        if (key := (name, source, environment.autoescape)) not in compiled:
            compiled[key] = compile_(environment, source, name, *more, **options)
        return compiled[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Environment, "compile", remembered)
        yield


@pytest.fixture(autouse=True)
def empty_folder_and_no_keys(tmp_path, monkeypatch):
    """No test sees the developer's shop.toml, or can reach a hosted model with their key."""
    monkeypatch.chdir(tmp_path)
    before = dict(os.environ)
    for name in before:
        if name.startswith(_SETTINGS):
            del os.environ[name]
    yield
    os.environ.clear()
    os.environ.update(before)
