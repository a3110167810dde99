"""An open input, be it a file, a folder, a pipe or stdin: what formats are recognised by and read from."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ajive_cli.errors import AjiveError, DataError, locked
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.spec import STDIN, Spec

#: A line of text without its end, and its number from 1.
Line = tuple[int, str]
_CHUNK_BYTES = 2**24
#: A file that is parsed whole is held as bytes, as the parser's objects, and as a matrix.
_HELD_PER_BYTE = 3
#: The first lines of a table are held as cells too. For a long one, that is weighed before it is cut up.
_HELD_PER_CHARACTER, _HELD_PER_COLUMN, _LONG_LINE = 10, 500, 100_000


@dataclass
class File:
    spec: Spec
    #: The bytes that its views may hold.
    memory: int
    #: None for a folder.
    raw: Any
    #: 0 unless it is a regular file.
    size: int = 0

    @property
    def place(self) -> str:
        return "stdin" if self.spec.path == STDIN else self.spec.path

    @cached_property
    def magic(self) -> bytes:
        """The first bytes as they are stored."""
        return bytes(self.raw.peek()) if self.raw else b""

    @cached_property
    def stream(self) -> Any:
        self.raw.raw.name = ""  # With no name to go by, xopen trusts the content, not the extension.
        return decompressed(self.raw)

    @cached_property
    def _text(self) -> io.TextIOWrapper:
        """Kept here because a wrapper closes its file when it is dropped."""
        return io.TextIOWrapper(self.stream, encoding=self.spec.hints.encoding or "utf-8-sig")

    @cached_property
    def start(self) -> bytes:
        """The first bytes once decompressed."""
        with reading(self.place):
            return bytes(self.stream.peek(512)).removeprefix(codecs.BOM_UTF8) if self.raw else b""

    def lines(self, first: int = 1) -> Iterator[Line]:
        """The lines that are left, of which the next has the number `first`."""
        with reading(self.place):
            try:
                longest, weighed = max(self.memory // _HELD_PER_CHARACTER, _LONG_LINE), _LONG_LINE
                for number, line in enumerate(iter(partial(self._text.readline, longest + 1), ""), first):
                    if len(line) > weighed:
                        weighed = min(2 * len(line), longest)
                        cells = max(map(line.count, "\t;,| "))
                        needed = _HELD_PER_CHARACTER * len(line) + _HELD_PER_COLUMN * cells
                        check_memory(f"{self.place}, with its line {number:,},", needed, self.memory)
                    yield number, line.rstrip("\n")
            except UnicodeError as error:
                raise self.not_text(error) from error

    def lines_after(self, marker: bytes) -> Iterator[Line] | None:
        """The lines below the one that starts with `marker`. Those above are never decoded."""
        with reading(self.place):
            found = (number for number, line in enumerate(self.stream, 1) if line.lower().startswith(marker))
            number = next(found, None)
        return None if number is None else self.lines(number + 1)

    def content(self) -> bytes:
        """All of it, decompressed."""
        with reading(self.place):
            chunks: list[bytes] = []
            while chunk := self.stream.read(_CHUNK_BYTES):
                chunks.append(chunk)
                check_memory(self.place, _HELD_PER_BYTE * sum(map(len, chunks)), self.memory)
        return b"".join(chunks)

    def not_text(self, error: UnicodeError) -> DataError:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f", near {bytes(error.object[max(error.start - 12, 0) : error.end + 12])!r}"
        return DataError(
            f"{self.place} holds bytes that are not {(self.spec.hints.encoding or 'utf-8').upper()} text{near}. "
            f"Name its encoding: {self.spec.option('encoding', 'cp1252')} for Excel's CSV on Windows, "
            f"{self.spec.option('encoding', 'utf-16')} for its Unicode Text. Export any other kind of file as CSV."
        )

    def check_growth(self, held: int) -> None:
        """Refuse early if the whole file, at the rate so far, would not fit."""
        expected = held * self.size / max(self.raw.tell(), 1) if self.size else held
        if held > self.memory or expected > 1.2 * self.memory:
            check_memory(self.place, max(held, expected), self.memory)


@contextmanager
def open_file(spec: Spec, memory: int) -> Iterator[File]:
    try:
        raw = open(sys.stdin.fileno() if spec.path == STDIN else spec.path, "rb", closefd=spec.path != STDIN)  # noqa: SIM115
    except IsADirectoryError:
        raw = None
    except FileNotFoundError:
        raise DataError(f"{spec.path} does not exist. Check the path.") from None
    except OSError as error:
        raise DataError(f"{spec.path} cannot be opened: {error.strerror}. Check the path and its rights.") from error
    if raw is None:
        yield File(spec, memory, None)
        return
    with raw:
        status = os.fstat(raw.fileno())
        file = File(spec, memory, raw, status.st_size if stat.S_ISREG(status.st_mode) else 0)
        if not file.magic:
            raise DataError(f"{file.place} is empty. Check the step that wrote it.")
        yield file


def decompressed(raw: Any) -> Any:
    from xopen import xopen

    return xopen(raw, "rb", threads=0)


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Turn what a library raises for a damaged file into a DataError."""
    try:
        yield
    except (AjiveError, MemoryError):
        raise
    except BlockingIOError as error:
        raise locked(place) from error
    except Exception as error:  # Each decompressor, HDF5 and Zarr's codecs raise errors of their own kinds.
        if "already open for write" in str(error):
            raise locked(place) from error
        if "plugin" in str(error):
            raise DataError(
                f"{place} is compressed with a filter that HDF5 lacks, such as Blosc or zstd. Write it with "
                "gzip (zlib), or set HDF5_PLUGIN_PATH to a folder that holds the filter."
            ) from error
        raise DataError(
            f"{place} cannot be read ({error}). It may be damaged, cut short or still being written: "
            "copy or write it again."
        ) from error
