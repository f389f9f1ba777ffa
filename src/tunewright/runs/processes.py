"""Ending process trees. Everything that differs between operating systems is here."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

PR_SET_CHILD_SUBREAPER = 36


def start_helper(module: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Start one of our own modules where the terminal's Ctrl-C, or a kill of our process group, does not reach it."""
    # -P and the explicit path keep a user's own random.py, say, from shadowing the standard library.
    code = f"import sys; sys.path.append(sys.argv[1]); from {module} import main; sys.path.pop(); main()"
    arguments = [sys.executable, "-P", "-B", "-c", code, str(Path(__file__).parents[2])]
    if sys.platform == "win32":
        return subprocess.Popen(arguments, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **streams)
    return subprocess.Popen(arguments, start_new_session=True, **streams)


def descendants(leader: int) -> list[psutil.Process]:
    """What a helper started, directly or not. Its session still names the orphans after the helper has died."""
    import psutil

    roots = [leader]
    if sys.platform != "win32":
        for pid in psutil.pids():
            with suppress(OSError):
                if pid not in (0, leader) and os.getsid(pid) == leader:
                    roots.append(pid)
    found: dict[int, psutil.Process] = {}
    for pid in roots:
        if pid not in found:
            with suppress(psutil.Error):
                root = psutil.Process(pid)
                found |= {each.pid: each for each in [root, *root.children(recursive=True)]}
    return [process for pid, process in found.items() if pid != leader]


def end_descendants(leader: int) -> None:
    import psutil

    ended: set[psutil.Process] = set()
    # A process may fork while we look, so look until nothing new turns up.
    for _ in range(100):
        if not (fresh := [each for each in descendants(leader) if each not in ended]):
            return
        for process in fresh:  # Parents first, or a wrapper could report on its killed child.
            with suppress(psutil.Error):
                process.kill()
        ended.update(fresh)


def end_tree(leader: int) -> None:
    import psutil

    with suppress(psutil.Error):
        psutil.Process(leader).suspend()  # Alive, it holds its tree together; running, it could add to it.
    end_descendants(leader)
    with suppress(psutil.Error):
        psutil.Process(leader).kill()


def memory_in_use(leader: int, *, with_leader: bool) -> int:
    """The resident bytes of a helper's tree."""
    import psutil

    total = 0
    for pid in [each.pid for each in descendants(leader)] + [leader] * with_leader:
        with suppress(psutil.Error):
            total += psutil.Process(pid).memory_info().rss
    return total


def cpu_used(leader: int) -> float:
    """The CPU seconds of a helper's tree so far, with those of the children that have ended."""
    import psutil

    total = 0.0
    for pid in [leader, *(each.pid for each in descendants(leader))]:
        with suppress(psutil.Error):
            total += sum(psutil.Process(pid).cpu_times()[:4])
    return total


def adopt_orphans() -> None:
    """On Linux, stay the ancestor of a process that detaches itself, so that it can be found and ended."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_when_closed(reading_end: int, group: int) -> None:
    """On Linux, have the kernel kill a process group when the writing end of a pipe closes.

    It needs none of our processes to be alive, so it holds when all are killed at once.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(ProcessLookupError):
            fcntl.fcntl(reading_end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(reading_end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(reading_end, fcntl.F_SETFL, os.O_ASYNC)


class Child:
    """One execution of a command, in a process group of its own, with both outputs piped."""

    def __init__(self, arguments: list[str], folder: str) -> None:
        self._lifeline = os.pipe()
        options: dict[str, Any] = {}
        if sys.platform != "win32":
            options = {"process_group": 0, "pass_fds": self._lifeline[:1]}
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, bufsize=0, **options
            )
        except BaseException:
            self._close_lifeline()
            raise
        kill_when_closed(self._lifeline[0], self.process.pid)

    def wait(self) -> tuple[int, float | None]:
        """The exit code, and the CPU seconds of the command and of the children that it waited for."""
        if sys.platform == "win32":
            return self.process.wait(), None
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        return self.process.returncode, usage.ru_utime + usage.ru_stime

    def end_leftovers(self) -> None:
        self._close_lifeline()
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            # Usually this raises at once, which spares a search through all processes.
            with suppress(ChildProcessError):
                os.waitpid(-1, os.WNOHANG)
                end_descendants(os.getpid())
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass

    def _close_lifeline(self) -> None:
        for end in self._lifeline:
            os.close(end)


def describe_exit(code: int) -> tuple[str, bool]:
    """An exit code in words, and whether it points to a kill from outside."""
    if code >= 0:
        return f"exit code {code}", code in (137, 143)  # How a shell reports a child's SIGKILL or SIGTERM.
    name = {each.value: each.name for each in signal.Signals}.get(-code, f"signal {-code}")
    return f"ended by {name}", name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
