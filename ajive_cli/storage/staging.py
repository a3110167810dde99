"""Output that appears whole or not at all.

Work goes to a scratch folder beside the target and is renamed when it is done. The scratch folder's name
is fixed and it holds a lock, so two runs cannot mix, and a run clears what a killed one left.
"""

import ctypes
import fcntl
import os
import shutil
import signal
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ajive_cli.errors import DataError, few
from ajive_cli.storage.marks import Mark

_SCRATCH = ".ajive-scratch"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def whole_file(target: Path, force: bool, mark: Mark) -> Iterator[Path]:
    """Yield the path to write. `force` replaces a file that bears `mark`. A device or a pipe is written directly."""
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target
        return
    if target.is_dir():
        raise DataError(f"{target} is a folder. Give -o the name of a file.")
    with _reporting(target), _scratch(place := target.resolve(), inside=False) as scratch:
        if _holds_something(place):
            _refuse_foreign([] if mark(place) else [target])
            if not force:
                raise DataError(f"{target} exists. Add --force to replace it, or choose another name with -o.")
        yield scratch / place.name
        (scratch / place.name).replace(place)


@contextmanager
def whole_files(target: Path, marks: Mapping[str, Mark], force: bool) -> Iterator[Path]:
    """Yield a folder in which to write the files that `marks` names, which then join whatever else `target` holds."""
    place = _folder(target)
    with _reporting(target), _scratch(place, inside=place.exists()) as scratch:
        taken = [name for name in marks if _holds_something(place / name)]
        _refuse_foreign([target / name for name in taken if not marks[name](place / name)])
        if taken and not force:
            raise DataError(f"{target} already holds {few(taken)}. Add --force to replace, or choose another folder.")
        yield scratch
        _move_in(scratch, place, [])


@contextmanager
def whole_folder(
    target: Path, own_files: Callable[[Path], Collection[Path]], expected: Iterable[str], force: bool
) -> Iterator[Path]:
    """Yield a folder that then takes `target`'s place. Of an older one, all but its `own_files` are kept.

    The files that are `expected` are checked first, so that a long job seldom ends in a refusal.
    """
    place = _folder(target)
    fixed = place.exists() and (
        place.is_mount() or Path.cwd().is_relative_to(place) or not os.access(place.parent, os.W_OK)
    )

    def replaceable(written: Iterable[Path]) -> set[Path]:
        own = set(own_files(place))
        _refuse_foreign([target / path for path in written if path not in own and _holds_something(place / path)])
        return own

    with _reporting(target), _scratch(place, inside=fixed) as scratch:
        replaceable(map(Path, expected))
        if not force and any(entry != scratch.parent for entry in _entries(place)):
            raise DataError(f"{target} is not empty. Add --force to replace ajive's files in it, or choose another -o.")
        yield scratch
        own = replaceable(_files(scratch) if _entries(place) else ())
        if fixed or not _swap(scratch, place, own):
            _move_in(scratch, place, own)


def _holds_something(path: Path) -> bool:
    """An empty file, as `mktemp` leaves, has nothing to lose."""
    return os.path.lexists(path) and not (path.is_file() and path.stat().st_size == 0)


def _refuse_foreign(paths: Sequence[Path]) -> None:
    if paths:
        raise DataError(
            f"{few(paths)} is in the way and is not this command's earlier output, so nothing was changed. "
            "ajive replaces only its own files: move it, or choose another place with -o."
        )


def _folder(target: Path) -> Path:
    if target.exists() and not target.is_dir():
        raise DataError(f"{target} is a file. Give -o the name of a folder.")
    if target.exists() and not os.access(target, os.W_OK):
        raise DataError(f"Cannot write {target}: permission denied. Choose another place with -o.")
    return target.resolve()


@contextmanager
def _reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else error
        raise DataError(
            f"Cannot write {target}: {cause}. Nothing there was changed; choose another place with -o."
        ) from error


@contextmanager
def _scratch(place: Path, inside: bool) -> Iterator[Path]:
    home = place / _SCRATCH if inside else place.with_name(f".{place.name[:200]}{_SCRATCH}")
    made = [parent for parent in home.parents if not parent.exists()]
    with ExitStack() as locks:
        # Runs from inside a folder and from outside it have different scratch folders, but the folder in common.
        if place.is_dir():
            _lock(place, os.O_RDONLY, place, locks)
            if not inside:
                shutil.rmtree(place / _SCRATCH, ignore_errors=True)
        home.mkdir(parents=True, exist_ok=True)
        _lock(home / "lock", os.O_WRONLY | os.O_CREAT, place, locks)
        try:
            shutil.rmtree(home / "new", ignore_errors=True)
            (home / "new").mkdir()
            yield home / "new"
        finally:
            with _uninterrupted():
                shutil.rmtree(home / "new", ignore_errors=True)
                with suppress(OSError):
                    (home / "lock").unlink()
                    for folder in (home, *made):
                        folder.rmdir()


def _lock(path: Path, flags: int, place: Path, locks: ExitStack) -> None:
    descriptor = os.open(path, flags, 0o666)
    locks.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A run that finished just now has removed what this one locked.
        busy = not os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        busy = True
    except OSError:  # Some cluster file systems have no locks.
        busy = False
    if busy:
        raise DataError(f"Another ajive run is writing {place}. Wait for it, or choose another -o.")


def _swap(new: Path, place: Path, own: set[Path]) -> bool:
    """Put `new` in `place` in one step, with links to the files that are not ajive's. False if that can't be done."""
    if not place.exists():
        new.rename(place)
        return True
    if not _entries(place):
        shutil.copystat(place, new)
        new.rename(place)
        return True
    exchange = getattr(ctypes.CDLL(None), "renameat2", None)
    homes = {parent for path in own for parent in path.parents}
    foreign = [path for path in _files(place, and_folders=True) if path not in own and path not in homes]
    # Someone may be working in a folder of their own, so it must not be replaced by a copy.
    if exchange is None or any((place / path).is_dir() and not (place / path).is_symlink() for path in foreign):
        return False
    with suppress(OSError):
        for path in foreign:
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            os.link(place / path, new / path, follow_symlinks=False)
        shutil.copymode(place, new)
        return exchange(_AT_FDCWD, bytes(new), _AT_FDCWD, bytes(place), _RENAME_EXCHANGE) == 0
    return False


def _move_in(new: Path, place: Path, outdated: Collection[Path]) -> None:
    """File by file, for a folder that must stay where it is. Each file is replaced whole."""
    with _uninterrupted():
        if not place.exists():
            new.rename(place)
            return
        written = list(_files(new))
        for path in (place / path for path in [*written, *outdated]):
            if path.is_dir() or (path.parent.exists() and not os.access(path.parent, os.W_OK)):
                raise DataError(f"Cannot replace {path}, so nothing was changed. Remove it, or choose another -o.")
        for folder in {path.parent for path in written}:
            (place / folder).mkdir(parents=True, exist_ok=True)
        for path in written:
            (new / path).replace(place / path)
        for path in set(outdated) - set(written):
            (place / path).unlink()
            with suppress(OSError):
                (place / path).parent.rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and a scheduler's SIGTERM back until the block is done."""
    held: list[int] = []
    handlers, watchdog = {}, None
    with suppress(ValueError):  # Only the main thread has handlers, and only it is interrupted.
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers[number] = signal.signal(number, lambda number, _: held.append(number))
        # Whoever watches for signals that go unanswered must not see these yet.
        watchdog = signal.set_wakeup_fd(-1)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if watchdog is not None:
            signal.set_wakeup_fd(watchdog)
        if held:
            signal.raise_signal(held[0])


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.exists() else []


def _files(folder: Path, and_folders: bool = False) -> Iterator[Path]:
    """Relative paths, no deeper than ajive writes."""
    for root, folders, files in os.walk(folder):
        relative = Path(root).relative_to(folder)
        yield from (relative / name for name in [*files, *(folders if and_folders else [])])
        if len(relative.parts) == 2:
            folders.clear()
