"""Files appear whole or not at all, and replace another only on request."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EFBIG, errno.ENOMEM)


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    """Called for all of a command's outputs before it works on the first."""
    for path in paths:
        if not os.path.lexists(path):
            continue
        if not path.is_file():
            raise InputError(f"'{path}' exists and is not a plain file; choose another --output")
        if not overwrite:
            raise InputError(f"'{path}' exists; choose another --output, or add --overwrite")


@contextmanager
def new_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """Gives a temporary path to write to, which becomes `path` if the block succeeds."""
    refuse_existing([path], overwrite)
    temporary = path.with_name(f".takt-{os.urandom(8).hex()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    except OSError as error:
        if error.errno in MACHINE_ERRORS:
            raise
        raise InputError(
            f"cannot write '{path}': {error.strerror}; choose another --output"
        ) from error
    try:
        yield temporary
        refuse_existing([path], overwrite)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
