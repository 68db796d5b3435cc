"""The one way in which a file is written: whole or not at all, and never over something else."""

from __future__ import annotations

import errno
import mmap
import os
import re
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_OPENING = 60  # bytes


class RefusedError(FileExistsError):
    """What is there must not be replaced. `strerror` says why."""

    def __init__(self, why: str, path: Path) -> None:
        super().__init__(errno.EEXIST, why, str(path))


class EditedError(RefusedError):
    """The file has changed since it was read."""


class Replaceable(Protocol):
    def check(self, path: Path) -> None:
        """Raise a RefusedError unless what is there may be lost."""


@dataclass(frozen=True)
class Kind:
    """The files whose bytes begin as the pattern says, and the empty one."""

    name: str
    pattern: bytes

    @classmethod
    def like(cls, content: bytes | str) -> Kind:
        """For a file that always opens with the same line."""
        opening = _as_bytes(content)[:_OPENING].splitlines()[0]
        return cls("a file that this command wrote", re.escape(opening))

    def check(self, path: Path) -> None:
        if not (path.exists() and path.stat().st_size):
            return
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            is_own = bool(re.match(rb"(?s)(?:\xef\xbb\xbf)?" + self.pattern, content))
        if not is_own:
            raise RefusedError(f"it exists, and is not {self.name}: choose another name, or delete it", path)


@dataclass(frozen=True)
class AsRead:
    """For a file that is edited in place."""

    content: bytes

    def check(self, path: Path) -> None:
        if not path.exists() or path.read_bytes() != self.content:
            raise EditedError("it was changed while this command ran, and is left as it is", path)


HTML = Kind("HTML", rb"\s*+(?:(?><!--.*?-->|<\?.*?\?>)\s*+)*+<(?i:!doctype\s+html|html)")
SVG = Kind("an SVG picture", rb"\s*+(?:<[!?][^>]*+>\s*+)*+<svg")


def check_output(path: Path, replaces: Replaceable) -> None:
    """Raise an OSError now, before the work is done, if `write` would."""
    if not path.exists():
        return
    if not path.is_file():
        raise RefusedError("it is not an ordinary file", path)
    if not os.access(path, os.W_OK):
        raise RefusedError("it is read-only", path)
    replaces.check(path)


def write(path: Path, content: bytes | str, replaces: Replaceable) -> None:
    """Replace the file that a path leads to, keeping its owner and permissions. Text is written as UTF-8."""
    check_output(path, replaces)
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with _removed_at_the_end(target.with_name(f".{os.urandom(8).hex()}.tmp")) as draft:
        mode = target.stat().st_mode & 0o600 if target.exists() else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if target.exists():
                _copy_access(target, draft)
            file.write(_as_bytes(content))
            file.flush()
            os.fsync(file.fileno())
        replaces.check(target)  # at the last moment, since writing takes time
        draft.replace(target)


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _copy_access(target: Path, draft: Path) -> None:
    wanted = target.stat()
    for owner in ((-1, wanted.st_gid), (wanted.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, *owner)
    if draft.stat().st_gid == wanted.st_gid:
        shutil.copystat(target, draft)
        os.utime(draft)
    else:  # the rights of the target's group must not pass to another
        draft.chmod(wanted.st_mode & 0o707)


@contextmanager
def _removed_at_the_end(draft: Path) -> Iterator[Path]:
    """Also at a signal that would end the process without running any `finally`."""

    def end(number: int, frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDING_SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, end)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
