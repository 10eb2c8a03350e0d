"""Fixtures for the system tests. FEEDD_TEST_BUILD names the build under test (build/ by default).

A test that only adds users of its own takes `stack`, `api` and `user`. One that stops a process,
changes a setting or counts rows takes `new_stack`.
"""

import contextlib
import glob
import itertools
import shutil
import uuid

import pytest

from harness.stack import ENVIRONMENT, PARTS, SETTINGS, stack_in
from harness.tokens import KEY_SETTINGS
from lib import reaper


def place_in_run(item):
    """A lasting stack costs CPU even when idle, so its tests come last. They are also the quickest,
    which lets the test processes end together."""
    return "shared_stack" in item.fixturenames, "social_stack" in item.fixturenames


@pytest.hookimpl(tryfirst=True)  # before -m and -k choose
def pytest_collection_modifyitems(items):
    for item in items:
        if "shared_stack" in item.fixturenames and "new_stack" not in item.fixturenames:
            item.add_marker("shared_stack")
    items.sort(key=place_in_run)


@pytest.fixture(scope="session", autouse=True)
def leave_nothing(tmp_path_factory):
    """If this process is cut short, what it has started ends and the data goes. The logs stay."""
    base = glob.escape(str(tmp_path_factory.getbasetemp()))
    reaper.start(f"{base}/pg-cache*", f"{base}/*/data", f"{base}/*/*/data")


@pytest.fixture(scope="session", autouse=True)
def pg_cache(tmp_path_factory):
    ENVIRONMENT["STACK_PG_CACHE"] = str(tmp_path_factory.mktemp("pg-cache"))
    yield
    shutil.rmtree(ENVIRONMENT.pop("STACK_PG_CACHE"))


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    """It has api0 with two threads, api1 with one, and a worker."""
    with stack_in(tmp_path_factory.mktemp("shared")) as stack:
        stack.up({**SETTINGS, "api.cors_origins": "https://App.example/"}, api=2)
        stack.stop("api0")
        stack.tool("start", "api0", env={"FEEDD_API_THREADS": "2"})
        yield stack


@pytest.fixture(scope="session")
def social_stack(tmp_path_factory):
    """Like the shared stack, with named keys, kinds of reactions, and every part switched on."""
    settings = {**SETTINGS, **KEY_SETTINGS, **PARTS, "reactions.kinds": "heart, wow 🎉"}
    with stack_in(tmp_path_factory.mktemp("social")) as stack:
        yield stack.up(settings, api=2).without_fsync()


@pytest.fixture(scope="session")
def stack(shared_stack):
    """A file may give this name to a stack of its own, which `api` and the others then use."""
    return shared_stack


@pytest.fixture
def new_stack(tmp_path_factory):
    """new_stack({"timeline.idle": "2s"}, api=2, workers=0) starts a stack for this test alone."""
    with contextlib.ExitStack() as stacks:

        def start(settings=None, **options):
            stack = stacks.enter_context(stack_in(tmp_path_factory.mktemp("stack")))
            return stack.up({**SETTINGS, **(settings or {})}, **options)

        yield start


@pytest.fixture
def api(stack):
    """A client of the shared stack's first API, with the server key."""
    stack.api.reconnect()
    return stack.api


@pytest.fixture
def other_api(stack):
    stack.apis[1].reconnect()
    return stack.apis[1]


@pytest.fixture
def user():
    """user() or user("reader") gives a user id that nothing has used."""
    test, numbers = uuid.uuid4().hex[:8], itertools.count()
    return lambda role="user": f"{role}-{test}-{next(numbers)}"


@pytest.fixture
def celebrity(api, user):
    """A user of the shared stack with enough followers to be pulled."""
    name = user("celebrity")
    for _ in range(SETTINGS["fanout.threshold"]):
        api.follow(user("fan"), name)
    return name
