"""What this process may use of the machine."""

import ctypes
import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_CPU_VARIABLES = ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS")
_M_ARENA_MAX = -8


def usable_cpus() -> int:
    """The least of what the affinity mask, a cgroup's quota, SLURM and OMP_NUM_THREADS allow."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_cgroup_limits("", "cpu.max"), *_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    # OMP_NUM_THREADS may list a count for each level of nesting.
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in _CPU_VARIABLES)
    granted = [int(value) for value in settings if value.isdecimal() and int(value) > 0]
    return min([count, *(math.ceil(int(quota) / int(period)) for quota, period in quotas), *granted])


def usable_memory() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [*_cgroup_limits("", "memory.max"), *_cgroup_limits("memory", "memory.limit_in_bytes")]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        physical = min(physical, address_space)
    return min([physical, *(int(words[0]) for words in limits)])


def keep_freed_blocks() -> None:
    """glibc gives freed blocks back to the system unless it has seen a larger one, of up to 32 MB.

    Each tile's arrays would then be faulted in afresh, which is a tenth of a dense fit's time.
    """
    bytes(31 * 2**20)


def share_one_heap() -> None:
    """For a process that is ajive's own. glibc gives each thread a heap, so what one frees the others cannot use.

    That is a sixth of a sparse fit's peak memory. NumPy allocates under the GIL, so the threads lose nothing.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """For when small arrays give way to large ones, which do not fit in the holes that those leave in glibc's heap."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _cgroup_limits(controller: str, *names: str) -> Iterator[list[str]]:
    """The numeric limits in the files `names` of this process's cgroup and its parents ("" is cgroup v2)."""
    groups: list[str] = []
    with suppress(OSError):
        lines = (line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines())
        groups = [path.lstrip("/") for _, controllers, path in lines if controller in controllers.split(",")]
    for group in map(Path, groups):
        for folder in (group, *group.parents):
            with suppress(OSError):
                words = " ".join((_CGROUPS / controller / folder / name).read_text() for name in names).split()
                if words[0].isdigit():
                    yield words


def format_bytes(count: float) -> str:
    return f"{count / 1e9:.1f}GB" if count >= 1e9 else f"{count / 1e6:.0f}MB"
