"""Installed outside the checkout, Graphmill takes a newcomer from a file to its top vertices.

The dependencies are this environment's, so nothing is downloaded.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.driving import START_SECONDS, eventually

CHECKOUT = Path(__file__).parents[1]
ENVIRONMENT = {
    name: text
    for name, text in os.environ.items()
    if not name.startswith(("GRAPHMILL_", "GIT_", "PYTHONPATH"))
}


def output(*command, cwd):
    ended = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def from_a_wheel(folder):
    output(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, cwd=CHECKOUT)
    return str(*folder.glob("*.whl"))


def from_a_git_url(folder):
    """A repository of the files as they are now, whether or not they are committed."""
    git = ["git", f"--git-dir={folder}/source.git", "-c", "user.name=test", "-c", "user.email=test"]
    output(*git, "init", "--bare", cwd=folder)
    output(*git, "--work-tree=.", "add", ".", cwd=CHECKOUT)
    output(*git, "--work-tree=.", "commit", "--no-gpg-sign", "-m", "Snapshot", cwd=CHECKOUT)
    return f"git+{(folder / 'source.git').as_uri()}"


def install(requirement, prefix):
    venv.create(prefix, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    # A folder that is added this way has its own .pth files ignored, so the checkout stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    output(prefix / "bin/python", "-m", "pip", "install", *options, requirement, cwd=prefix)
    where = "import graphmill; print(graphmill.__file__)"
    assert output(prefix / "bin/python", "-c", where, cwd=prefix).startswith(str(packages))
    # Compiled kernels are judged by their source, so the checkout's spare a minute of compiling.
    for kernel in (CHECKOUT / "app").rglob("*.nb[ic]"):
        copy = packages / kernel.relative_to(CHECKOUT / "app")
        if copy.parent.exists():
            shutil.copy(kernel, copy)
    return prefix / "bin/graphmill"


@pytest.mark.parametrize("package", [from_a_wheel, from_a_git_url])
def test_an_installed_copy_runs_the_main_job(package, tmp_path):
    graphmill = install(package(tmp_path), tmp_path / "environment")
    (tmp_path / "edges.csv").write_text("src,dst,cost\na,b,5\nb,c,2\n")

    def rows(*command):
        return [
            line.split() for line in output(graphmill, *command, cwd=tmp_path).splitlines()[-3:]
        ]

    command = [graphmill, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT) as server:
        try:
            address = tmp_path / "graphmill-data" / "server.url"
            eventually(lambda: address.exists() or server.poll() is not None, START_SECONDS)
            output(graphmill, "import", "edges.csv", cwd=tmp_path)
            ranks = rows("run", "pagerank")
            distances = rows("run", "sssp", "--source", "a", "--weight", "cost")
            components = rows("run", "wcc")
        finally:
            server.terminate()
    assert ranks == [["vertex#c", "0.128625"], ["vertex#b", "0.0925"], ["vertex#a", "0.05"]]
    assert [row[1] for row in distances] == ["0", "5", "7"]
    assert [row[1] for row in components] == ["vertex#a"] * 3
