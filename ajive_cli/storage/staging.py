"""Output that appears whole or not at all.

Work goes to a scratch folder beside the target and is renamed when it is done. The scratch folder's name
is fixed and it holds a lock, so two runs cannot mix, and a run clears what a killed one left.
"""

import ctypes
import fcntl
import os
import shutil
import signal
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ajive_cli.errors import DataError, few

_SCRATCH = ".ajive-scratch"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def whole_file(target: Path, force: bool) -> Iterator[Path]:
    """Yield the path to write. A device or a pipe is written directly."""
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target
        return
    if target.is_dir():
        raise DataError(f"{target} is a folder. Give -o the name of a file.")
    with _reporting(target), _scratch(place := target.resolve(), inside=False) as scratch:
        if not force and place.exists() and place.stat().st_size:
            raise DataError(f"{target} exists. Add --force to replace it, or choose another name with -o.")
        yield scratch / place.name
        (scratch / place.name).replace(place)


@contextmanager
def whole_files(target: Path, names: Collection[str], force: bool) -> Iterator[Path]:
    """Yield a folder in which to write `names`, which then join whatever else `target` holds."""
    place = _folder(target)
    with _reporting(target), _scratch(place, inside=place.exists()) as scratch:
        if not force and (taken := [name for name in names if os.path.lexists(place / name)]):
            raise DataError(f"{target} already holds {few(taken)}. Add --force to replace, or choose another folder.")
        yield scratch
        _move_in(scratch, place, [])


@contextmanager
def whole_folder(target: Path, is_own: Callable[[Path], bool], marker: str, force: bool) -> Iterator[Path]:
    """Yield a folder that then takes `target`'s place. Of an older one, all but the `is_own` files are kept.

    Where there is no file `marker`, ajive has never written, and only files of the same names are replaced.
    """
    place = _folder(target)
    fixed = place.exists() and (
        place.is_mount() or Path.cwd().is_relative_to(place) or not os.access(place.parent, os.W_OK)
    )
    with _reporting(target), _scratch(place, inside=fixed) as scratch:
        if not force and any(entry != scratch.parent for entry in _entries(place)):
            raise DataError(f"{target} is not empty. Add --force to replace ajive's files in it, or choose another -o.")
        yield scratch
        used = (place / marker).exists()
        own = [path for path in _files(place) if is_own(path) and (used or (scratch / path).exists())]
        if fixed or not _swap(scratch, place, set(own)):
            _move_in(scratch, place, own)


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


def _move_in(new: Path, place: Path, outdated: list[Path]) -> None:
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
    handlers = {}
    with suppress(ValueError):  # Only the main thread has handlers, and only it is interrupted.
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers[number] = signal.signal(number, lambda number, _: held.append(number))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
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
