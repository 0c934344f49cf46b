"""The far end of pool.py: `python -m pyulerl.runs.worker THREADS DEVICE` trains the folders named on its input."""

import json
import os
import queue
import signal
import sys
import threading
from pathlib import Path

from pyulerl import tasks
from pyulerl.errors import InputError
from pyulerl.hardware import Compute


def _listen(requests: "queue.Queue[str]") -> None:
    """The input closes when the parent ends, however it ends, and then so does this process."""
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def main() -> None:
    compute = Compute.of(int(sys.argv[1]), sys.argv[2])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Whatever a library prints must not end up among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def reply(*message: object) -> None:
        print(json.dumps(message), file=replies, flush=True)

    requests: queue.Queue[str] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        name, generations = json.loads(requests.get())
        try:
            tasks.task_of(Path(name)).advance(Path(name), generations, compute, lambda status: reply("status", *status))
        except InputError as error:
            reply("refused", str(error))
        except OSError as error:
            reply("failed", *((error.errno, error.strerror, error.filename) if error.errno else (str(error),)))
        else:
            reply("finished")


if __name__ == "__main__":
    main()
