"""Reading a process's output in bounded memory, however much it prints."""

import threading
from typing import IO, Any

from tunewright.runs.outcome import TAIL_CHARACTERS
from tunewright.runs.responses import Responses, clean_output

SCAN_BYTES = 1 << 20
OVERLAP_BYTES = 1 << 16  # The longest stretch of output that one match can be relied on to span.


class Capture:
    """Drains an unbuffered pipe in a thread, keeping its tail and the last value of each response."""

    def __init__(self, pipe: IO[bytes], responses: Responses) -> None:
        self._responses = responses
        self._buffer = bytearray()
        self._found: dict[str, Any] = {}
        self._thread = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._thread.start()

    def ended(self, patience: float | None) -> bool:
        """Wait for the pipe to close, and say whether it did."""
        self._thread.join(patience)
        return not self._thread.is_alive()

    def found(self) -> dict[str, Any]:
        self._scan(self._buffer)
        return self._found

    def tail(self) -> str:
        return clean_output(self._buffer[-TAIL_CHARACTERS:])

    def clear(self) -> None:
        self._buffer = bytearray()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(1 << 16):
                buffer = self._buffer
                buffer += chunk
                if len(buffer) > SCAN_BYTES:
                    # Cut at line ends, so that no number is read in part.
                    end = _line_start(buffer, len(buffer))
                    self._scan(buffer[:end])
                    self._buffer = buffer[_line_start(buffer, end - OVERLAP_BYTES) :]

    def _scan(self, data: bytearray) -> None:
        if self._responses:
            text = clean_output(data)
            found = {name: response.find(text) for name, response in self._responses.items()}
            self._found |= {name: value for name, value in found.items() if value is not None}


def _line_start(buffer: bytearray, before: int) -> int:
    """The start of the line that holds `before`; of the word, if that line is very long."""
    for separator in (b"\n", b" "):
        if (at := buffer.rfind(separator, before - OVERLAP_BYTES, before)) >= 0:
            return at + 1
    return before
