"""The main loop of a worker process. It reads pickled requests and answers each with one pickled reply."""

import faulthandler
import os
import pickle
import sys
import traceback
from typing import Any, NamedTuple

from tunewright.errors import TargetError
from tunewright.runs.processes import adopt_orphans, kill_when_closed


class Kept(NamedTuple):
    """Stands in a job for a value that the worker already has, so that a large instance travels only once."""

    key: str


def main() -> None:
    # The target must not read our requests or print into our replies.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()
    adopt_orphans()
    kept: dict[str, Any] = {}
    while True:
        try:
            verb, *arguments = pickle.load(requests)
        except EOFError:
            return
        reply: Any = None
        try:
            if verb == "start":
                sys.path[:], lifeline = arguments
                if lifeline is not None:
                    kill_when_closed(lifeline, os.getpid())
            elif verb == "keep":
                kept[arguments[0]] = pickle.loads(arguments[1])
            else:
                reply = kept["executor"](*(kept[each.key] if type(each) is Kept else each for each in arguments))
        except Exception as error:
            cause = str(error) if isinstance(error, OSError | TargetError) else traceback.format_exc()
            reply = cause if isinstance(error, TargetError) else f"the target cannot be started: {cause}"
        pickle.dump(reply, replies)
        replies.flush()
