"""The far end of workers.py: one environment, which plays whatever episodes it is sent."""

import contextlib
import os
import pickle
import traceback
from collections.abc import Iterator
from pathlib import Path

from pyulerl.errors import InputError
from pyulerl.gym import environment
from pyulerl.gym.episodes import Player
from pyulerl.runs import children


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    """The environment's own message, on one line."""
    try:
        yield
    except (InputError, ChildProcessError):
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        message = " ".join(str(error).split())[:1000]
        raise ChildProcessError(
            f"{name} raised {type(error).__name__}: {message} ({Path(place.filename).name}, line {place.lineno})"
        ) from None


def main() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with children.parent() as parent:
        config, factory = parent.recv()
        with _explained(config.env):
            env = pickle.loads(factory)(**config.options) if factory else environment.make(config.env, config.options)
        with contextlib.closing(env):
            parent.send(environment.spaces_of(env, config.env))
            player = Player(env, config)
            while True:
                method, arguments = parent.recv()
                with _explained(config.env):
                    reply = method(player, *arguments)
                parent.send(reply)


if __name__ == "__main__":
    main()
