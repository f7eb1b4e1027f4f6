"""A pytest plugin that keeps only the GPU's tests, and can thin them for a tool as slow as compute-sanitizer."""

import collections
import random
import subprocess
import sys

import pytest

import strida


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, help="run at most this many of each test's cases, always the same ones")
    parser.addoption("--megabytes", type=int, help="skip a test when it needs more of the GPU's memory than this")
    parser.addoption("--shard", default="0/1", help="i/n keeps every nth test, from the ith")


def _uses_gpu(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return "gpu" in item.fixturenames or parameters.get("device") == "cuda"


def pytest_collection_modifyitems(config, items):
    by_test = collections.defaultdict(list)
    for item in filter(_uses_gpu, items):
        by_test[item.nodeid.partition("[")[0]].append(item)
    most = config.getoption("cases") or len(items)
    kept = {
        case for test, cases in by_test.items() for case in random.Random(test).sample(cases, min(most, len(cases)))
    }
    shard, shards = map(int, config.getoption("shard").split("/"))
    items[:] = [item for item in items if item in kept][shard::shards]


@pytest.fixture(autouse=True)
def _no_other_python(monkeypatch):
    start = subprocess.Popen.__init__

    def start_unless_python(self, command, *arguments, **options):
        if sys.executable in command:
            pytest.skip("a child process that uses the GPU hangs under compute-sanitizer")
        start(self, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", start_unless_python)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    megabytes = item.config.getoption("megabytes")
    if megabytes is None:
        return (yield)
    strida.cuda.memory_pool().set_limit(megabytes << 20)
    try:
        return (yield)
    except strida.OutOfMemoryError:
        pytest.skip(f"needs more than {megabytes} MiB")
