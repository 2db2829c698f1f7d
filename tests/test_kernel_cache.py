"""Each test runs new processes on a copy of the kernel machinery, with two kernels of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import graphmill

INNER = """
from graphmill.parallel import kernel

@kernel()
def step(number):
    return number + {}
"""
OUTER = """
from graphmill import inner
from graphmill.parallel import kernel

@kernel("i8")
def twice(number):
    return inner.step(inner.step(number))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "graphmill"
    folder.mkdir()
    for name in ("__init__.py", "parallel.py", "kernel_cache.py"):
        shutil.copy(Path(graphmill.__file__).with_name(name), folder)
    (folder / "inner.py").write_text(INNER.format(1))
    (folder / "outer.py").write_text(OUTER)
    return folder


def answer_and_cache_hits(package, **variables):
    script = "from graphmill.outer import twice; print(twice(0), len(twice.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-c", script]
    output = subprocess.check_output(command, cwd=package.parent, env=environment)
    return tuple(map(int, output.split()))


def test_a_cached_kernel_lasts_until_a_file_that_it_imports_changes(package):
    assert answer_and_cache_hits(package) == (2, 0)
    os.utime(package / "outer.py", (1, 1))
    assert answer_and_cache_hits(package) == (2, 1)
    (package / "inner.py").write_text(INNER.format(5))
    assert answer_and_cache_hits(package) == (10, 0)


def test_a_save_that_is_cut_short_does_not_bring_back_older_code(package):
    answer_and_cache_hits(package)
    (package / "inner.py").write_text(INNER.format(5))
    script = (
        "from numba.core.caching import IndexDataCacheFile as File;"
        "File._save_data = lambda *_: None; import graphmill.outer"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": ""}
    subprocess.check_call([sys.executable, "-B", "-c", script], cwd=package.parent, env=environment)
    assert answer_and_cache_hits(package) == (10, 0)


def test_new_code_takes_the_place_of_old_code_in_the_cache(package):
    answer_and_cache_hits(package)
    old = set((package / "__pycache__").iterdir())
    (foreign := package / "__pycache__" / "outer.plain-9.py310.nbi").touch()
    (package / "inner.py").write_text(INNER.format(5))
    answer_and_cache_hits(package)
    new = set((package / "__pycache__").iterdir())
    assert len(new - {foreign}) == len(old) == 4
    assert foreign in new and not new & old


def test_kernels_run_where_no_cache_can_be_written(package):
    # A file in a folder's place stops even root.
    (blocked := package / "__pycache__").touch()
    homes = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert answer_and_cache_hits(package, **homes) == (2, 0)


def test_compiling_ahead_leaves_nothing_for_the_first_start(package, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    script = "from graphmill.kernel_cache import compile_all; compile_all()"
    subprocess.check_call([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | cache)
    assert answer_and_cache_hits(package, **cache) == (2, 1)
