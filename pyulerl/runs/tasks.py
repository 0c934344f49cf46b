"""What a task gives the engine, and what it gets without asking."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pyulerl.base.checks import Arrays
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.parts import Part, TaskName, search_also
from pyulerl.base.settings import ConfigType, Values, convert
from pyulerl.base.tables import Table, as_text, spread_table
from pyulerl.evolution import Champions, Stage
from pyulerl.runs.declared import config_type_for
from pyulerl.runs.run import Run

RunType = TypeVar("RunType", bound=Run[Any])
Results = dict[str, Any]
EFFORT = ("run", "agent", "seed", "generations", "evaluations", "seconds")


class Task(Generic[ConfigType, RunType]):
    """Only `stages` is needed. docs/your-own.md has an example.

    Attributes:
        settings: each one's default. A dict is a table, and one with the key `optimiser` is a `Search`.
        recipes: what each changes in those. The first is the default.
        main_stage: the one whose length `generations` is; by default the last.
    """

    settings: ClassVar[Values] = {}
    recipes: ClassVar[dict[str, Values]] = {"default": {}}
    run_type: Any = Run
    main_stage: str | None = None

    @property
    def config_type(self) -> type[ConfigType]:
        declared: type[ConfigType] = config_type_for(self.settings)
        return declared

    def stages(self, config: ConfigType, champions: Mapping[str, Champions], compute: Compute) -> Iterator[Stage]:
        """Each stage is asked for once those before it have ended and left their `champions`."""
        raise InputError("it has no method stages")

    def conclude(
        self, config: ConfigType, champions: Mapping[str, Champions], compute: Compute
    ) -> tuple[Results, Arrays]:
        """The final champion's results, and a recording of what it did, with a row for each step."""
        return {}, {}

    def evaluate(self, run: RunType, compute: Compute) -> list[Results]:
        """The lines of `pyulerl eval`."""
        if not run.history():
            raise InputError(f"{run.path} has no champion yet; resume it first")
        with run.config.task.blame:
            found = self.conclude(run.config, run.champions, compute)[0]
        return [found or {"fitness": run.champions[run.history()[-1][0]].best}]

    def describe(self, summary: Mapping[str, Any]) -> str:
        """A run's results in a line."""
        return ", ".join(f"{key} {as_text(value)}" for key, value in summary.items() if key not in EFFORT)

    def tabulate(self, summaries: Sequence[Mapping[str, Any]]) -> Table:
        """The statistics of several runs."""
        return spread_table(summaries, [key for key in numeric_keys(summaries) if key not in EFFORT])

    def add_figures(self, page: Any, runs: Sequence[RunType]) -> None:
        """To a report, with `page.figure(figure, caption)`. The runs have finished."""

    def viewer(self, run: RunType) -> str:
        """The `module:name` of the class that shows it. This one plays any recording."""
        return "pyulerl.viewer.trajectory_view:TrajectoryView"

    def recipe(self, name: str, chosen: Values) -> Values:
        """What a recipe changes, which may depend on what the user has `chosen`."""
        return self.recipes[name]

    def self_contained(self, table: Values, beside: Path) -> Values:
        """`table` with what its files hold in place of their names, which are relative to `beside`."""
        return table

    def completed(self, config: ConfigType) -> ConfigType:
        """The settings of a new run, with whatever has to be found out. What could only fail later is refused here."""
        return config

    def check_ready(self, config: ConfigType, compute: Compute) -> None:
        """Refuses to train where something is lacking."""

    def upgraded(self, table: Values) -> Values:
        """Stored settings of any earlier format, in today's."""
        return table

    def stored_config(self, table: Values, parts: Values, trust: bool) -> ConfigType:
        config = convert(_with_parts(self.upgraded(table), parts), self.config_type, trust)
        if trust and config.module_folder:
            search_also(config.module_folder)
        return config


class _Untrusted(Task[Any, Any]):
    """Stands in for a user's task that may not be imported. Its runs still open, list and report."""

    def __init__(self, name: TaskName, table: Values) -> None:
        self._name, self._table = name, table

    @property
    def config_type(self) -> Any:
        return config_type_for(self._table)

    def check_ready(self, config: Any, compute: Compute) -> None:
        self._name.load()

    def evaluate(self, run: Any, compute: Compute) -> Any:
        self._name.load()


def task_named(name: TaskName) -> Task[Any, Any]:
    found = name.load()
    with name.blame:
        task = found() if isinstance(found, type) else found
        if not isinstance(task, Task):
            raise InputError("it must be a subclass of pyulerl.Task")
    return task


def task_of_stored(table: Values, given: Any, trust: bool) -> Task[Any, Any]:
    name = TaskName.of(given or table["task"], trust or bool(given))
    if name.is_users and not name.trusted:
        return _Untrusted(name, table)
    if trust and table.get("module_folder"):
        search_also(table["module_folder"])
    return task_named(name)


def numeric_keys(summaries: Sequence[Mapping[str, Any]]) -> list[str]:
    """Of the results that are numbers wherever they are known."""
    keys = dict.fromkeys(key for summary in summaries for key in summary if key != "agent")
    return [key for key in keys if all(isinstance(each.get(key), int | float | None) for each in summaries)]


def _with_parts(table: Any, parts: Any) -> Any:
    """Stored names, with the objects and the trust of the parts in the same places."""
    if isinstance(parts, Part) and isinstance(table, str):
        if not (parts.is_given or parts.trusted):
            return table
        return parts if parts == table else type(parts)(table).standing_for(parts.load())
    if isinstance(table, dict) and isinstance(parts, dict):
        return {key: _with_parts(value, parts.get(key)) for key, value in table.items()}
    if isinstance(table, list) and isinstance(parts, list):
        return [*map(_with_parts, table, parts), *table[len(parts) :]]
    return table
