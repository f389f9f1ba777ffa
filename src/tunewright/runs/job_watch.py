"""Loaded into each worker of the jobs that we submit. Dask can hang while it closes, and so outlive its job."""

import os
import threading
import time

from distributed import Status, Worker

GRACE_SECONDS = 2.0


def dask_setup(worker: Worker) -> None:
    def watch() -> None:
        while worker.status not in (Status.closing, Status.closed, Status.failed):
            time.sleep(GRACE_SECONDS / 10)
        time.sleep(GRACE_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
