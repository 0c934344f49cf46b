"""The general rollout: any agent in any batch of episodes."""

import contextlib
import inspect
import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Floats, Rows
from pyulerl.base.errors import InputError
from pyulerl.base.parts import AgentName, asked_for

Act = Callable[[Any, Rows], Any]
Measures = dict[str, NDArray[Any]]
ONLY_ROW = np.zeros(1, np.intp)


class Episodes(Protocol):
    """A batch that has just begun. `rows` are rising indices into it."""

    def __len__(self) -> int: ...

    def observe(self, rows: Rows) -> Any: ...

    def checked(self, actions: Any, count: int) -> Any:
        """In the form that `step` takes. It raises InputError for what is not `count` actions."""

    def step(self, rows: Rows, actions: Any) -> Rows:
        """Gives the rows that are still running."""


def rollout(episodes: Episodes, act: Act, blame: contextlib.AbstractContextManager[None]) -> Iterator[None]:
    """Plays them to their ends, and yields after each step."""
    rows = np.arange(len(episodes))
    while len(rows):
        observations = episodes.observe(rows)
        with blame:
            actions = episodes.checked(act(observations, rows.copy()), len(rows))
        rows = episodes.step(rows, actions)
        yield


class Agent:
    """An agent, built in or a user's, as the engine uses it.

    Attributes:
        step, mean: of the genes that it evolves by acting. A whole genome is those, its statistics and its compressor.
        statistics: the first values of what it learns by counting, if anything.
        architecture: of its native networks, if it has a compressor.
        at_once: the most episodes that it can play side by side.
    """

    def __init__(self, name: AgentName, spaces: Callable[[str], tuple[Any, Any]], offered: Mapping[str, Any]) -> None:
        """`spaces(sees)` is only called for a class that takes them, which saves the others importing Gymnasium."""
        kind, self.name, self.blame, self.at_once = name.load(), name, name.blame, 1024
        with self.blame:
            self.sees = checks.choice("sees", getattr(kind, "sees", "camera"), ("camera", "sensors"))
            keywords = asked_for(kind, offered)
            takes_spaces = len(inspect.signature(kind).parameters) > len(keywords)
        self.spaces = spaces(self.sees) if takes_spaces else None
        with self.blame:
            self._inner = inner = kind(*self.spaces or (), **keywords)
            if getattr(inner, "sees", self.sees) != getattr(kind, "sees", self.sees):
                raise InputError("sees must be set on the class, since it decides the observation space")
            step = checks.as_array("step", getattr(inner, "step", ()))
            if not (hasattr(inner, "policy") and step.ndim == 1 and len(step)):
                raise InputError("it needs a method policy, and an array step with the first scale of each gene")
            self.step = checks.floats("step", step, (len(step),), batch=False, dtype=np.float64)
            mean = getattr(inner, "mean", np.zeros(len(step)))
            self.mean = checks.floats(
                "mean", np.full(len(step), mean) if np.isscalar(mean) else mean, (len(step),), batch=False
            )
            statistics = np.ravel(getattr(inner, "statistics", ()) if hasattr(inner, "updated") else ())
            self.statistics = checks.floats("statistics", statistics, statistics.shape, batch=False)
        self.architecture: Any = None if name.is_users else getattr(inner, "architecture", None)
        self.size = len(step) + len(statistics) + (self.architecture.compressor_size if self.architecture else 0)

    def policy(self, genomes: Floats) -> Act:
        with self.blame:
            act: Act = self._inner.policy(self._fitting(genomes).copy())
            if not callable(act):
                raise InputError(f"policy must return a function act(observations, rows), not {act!r:.80}")
        return act

    def totals(self, act: Any, count: int) -> NDArray[np.float64]:
        """What a policy has counted in each of its episodes."""
        with self.blame:
            return np.array(act.totals, float).reshape(count, -1) if len(self.statistics) else np.zeros((count, 0))

    def updated(self, statistics: Floats, totals: NDArray[np.float64]) -> Floats:
        with self.blame:
            found = self._inner.updated(statistics.copy(), totals)
            return checks.floats("updated()", found, statistics.shape, batch=False).copy()

    def networks(self, genomes: Floats) -> Any:
        """For the fused kernels, or None where they do not know this agent."""
        return self._inner.networks(self._fitting(genomes)) if self.architecture else None

    def _fitting(self, genomes: Floats) -> Floats:
        if genomes.shape[1] != self.size:
            raise InputError(f"the agent has {self.size:,} genes now, and these genomes have {genomes.shape[1]:,}")
        return genomes


class Policy:
    """One genome as `policy(observation) -> action`. It remembers earlier observations until `reset`."""

    def __init__(self, agent: Agent, genome: Floats) -> None:
        self._agent, self._genome = agent, genome[None]
        self.reset()

    def reset(self) -> None:
        self._act = self._agent.policy(self._genome)

    def __getstate__(self) -> bytes:
        """An agent's memory may lie in a closure, which neither pickle nor deepcopy would copy."""
        import cloudpickle

        state: bytes = cloudpickle.dumps(vars(self))
        return state

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
