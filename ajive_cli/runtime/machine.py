"""What this process may use of the machine."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def usable_cpus() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [-(-int(words[0]) // int(words[1])) for words in _cgroup_limits("", "cpu.max")]
    return min([count, *quotas])


def usable_memory() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [*_cgroup_limits("", "memory.max"), *_cgroup_limits("memory", "memory.limit_in_bytes")]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        physical = min(physical, address_space)
    return min([physical, *(int(words[0]) for words in limits)])


def _cgroup_limits(controller: str, name: str) -> Iterator[list[str]]:
    """The numeric limits in file `name` of this process's cgroup and its parents ("" is cgroup v2)."""
    groups: list[str] = []
    with suppress(OSError):
        lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
        groups = [path.lstrip("/") for _, controllers, path in lines if controllers == controller]
    for group in map(Path, groups):
        for folder in (group, *group.parents):
            with suppress(OSError):
                words = (_CGROUPS / controller / folder / name).read_text().split()
                if words[0].isdigit():
                    yield words


def format_bytes(count: float) -> str:
    return f"{count / 1e9:.1f}GB" if count >= 1e9 else f"{count / 1e6:.0f}MB"
