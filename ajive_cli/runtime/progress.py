"""Long work says what it is doing here; whoever listens (the command line) shows it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
#: Called with the current activity, the steps done and the steps in all (None if unknown).
Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_activity: ContextVar[str] = ContextVar("activity", default="")


@contextmanager
def reported_to(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def begin(activity: str) -> None:
    _activity.set(activity)
    if listener := _listener.get():
        listener(activity, 0, None)


def counted(items: Iterable[T], total: int) -> Iterator[T]:
    """Pass items through, reporting each as a step of the current activity."""
    listener = _listener.get() if total > 1 else None
    for done, item in enumerate(items, start=1):
        if listener:
            listener(_activity.get(), done, total)
        yield item
