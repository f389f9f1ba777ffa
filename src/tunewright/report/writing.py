"""Writing an output file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from tunewright.errors import TunewrightError


def write_file(path: Path, data: bytes, *, parents: bool = False) -> None:
    is_stream = path.exists() and not path.is_file()
    target = path if is_stream else path.resolve()
    draft = target if is_stream else target.with_name(f".tunewright-{os.getpid()}")
    try:
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            if not is_stream:
                draft.replace(target)
        finally:
            if not is_stream:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise TunewrightError(f"{path} cannot be written: {error.strerror}") from None


def free_for_report(path: Path) -> Path:
    """This name, unless a page that is not one of our reports has it."""
    with suppress(OSError), path.open("rb") as page:
        if b'<meta name="generator" content="tunewright' not in page.read(500):
            return free_for_report(path.with_name(f"{path.stem}-report{path.suffix}"))
    return path
