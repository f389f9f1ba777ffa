"""What is loaded when, and on which systems."""

import subprocess
import sys

import tunewright as tw


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_help_and_workers_load_no_heavy_library():
    loaded = python("import sys, tunewright.cli, tunewright.runs.worker, tunewright.runs.execute; print(*sys.modules)")
    assert not {"numpy", "scipy", "pydantic", "lark", "psutil"} & set(loaded.split())


def test_every_module_imports_without_what_windows_lacks():
    modules = python(
        """if True:
        import cloudpickle, cyclopts, distributed, lark, psutil, pydantic, rich.live, scipy.optimize, threadpoolctl
        import concurrent.futures.thread, importlib, os, pkgutil, select, signal, subprocess, sys, tunewright
        sys.modules.update(dict.fromkeys(["fcntl", "resource", "pty", "termios", "pwd", "grp"]))
        for name in "fork killpg setsid getsid wait4 getloadavg sched_getaffinity WNOHANG O_ASYNC".split():
            vars(os).pop(name, None)
        for name in "SIGKILL SIGHUP SIGALRM SIGPIPE SIGCHLD".split():
            vars(signal).pop(name, None)
        for module in pkgutil.walk_packages(tunewright.__path__, "tunewright."):
            print(importlib.import_module(module.name).__name__)
        """
    )
    assert "tunewright.runs.processes" in modules.split()


def test_every_public_name_exists():
    assert all(getattr(tw, name).__name__.rpartition(".")[2] == name for name in tw.__all__)
