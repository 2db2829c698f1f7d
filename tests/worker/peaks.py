"""Holds a job's estimate of memory to the peak that its run is measured at."""

import os
import signal
from contextlib import suppress

from graphmill.kernel_cache import compile_all
from tests.driving import START_SECONDS, Server, answer, eventually
from tests.processes import run_processes

FACTOR = 1.5


def measuring_server(folder):
    # A run that had to compile would count the compiler's memory as its own.
    compile_all()
    return Server(folder, run_slots=1, threads=2)


def estimate_over_peak(server, graph, job):
    estimate = answer(graph.get(f"/jobs/{job}/estimate"))["memory_bytes"]
    # Memory is sampled, so on a busy machine a run can read low, though never high.
    peaks = []
    while len(peaks) < 5 and max(peaks, default=0) < estimate / FACTOR:
        peaks.append(_peak_in_a_new_process(server, graph, job))
    return estimate / max(peaks)


def _peak_in_a_new_process(server, graph, job):
    """A process that has worked before holds free memory, which would hide part of the peak."""
    used = set(eventually(lambda: run_processes(server), START_SECONDS))
    for pid in used:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: set(run_processes(server)) - used, START_SECONDS)
    return graph.run(job)["usage"]["peak_memory_bytes"]
