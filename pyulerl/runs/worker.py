"""The far end of pool.py. For each folder it is sent, it replies with the progress of training and then with None."""

from pyulerl import tasks
from pyulerl.runs import children


def main() -> None:
    with children.parent() as parent:
        while True:
            path, generations, compute = parent.recv()
            tasks.task_of(path).advance(path, generations, compute, parent.send)
            parent.send(None)


if __name__ == "__main__":
    main()
