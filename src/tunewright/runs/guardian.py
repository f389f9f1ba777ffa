"""A process that outlives the coordinator just long enough to end its workers and their targets.

A worker cannot do this itself: a target stuck in compiled code keeps every Python thread of its process from running.
"""

import sys

from tunewright.runs.processes import end_tree


def main() -> None:
    """Read "+pid" and "-pid" lines until the coordinator's end closes standard input."""
    workers: set[int] = set()
    for line in sys.stdin:
        (workers.add if line.startswith("+") else workers.discard)(int(line[1:]))
    for pid in workers:
        end_tree(pid)
