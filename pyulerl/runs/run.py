"""A run folder, as readers see it."""

import functools
import json
import math
from pathlib import Path
from typing import Any, ClassVar, Generic

import msgspec
import numpy as np
from numpy.typing import NDArray

from pyulerl import checks, config
from pyulerl.checks import Floats
from pyulerl.compression import COMPRESSOR
from pyulerl.config import Config, ConfigType, Table
from pyulerl.errors import InputError
from pyulerl.evolution.loop import Champions
from pyulerl.runs import files, log

FORMAT = 1
CONFIG, SUMMARY, LOG = "config.toml", "summary.json", "log.csv"
CHECKPOINT, CHAMPIONS, TRAJECTORY = "checkpoint.npz", "champions.npz", "trajectory.npz"


class Position(msgspec.Struct):
    """How far training has come: `generation` generations into the stage called `stage`."""

    stage: str = ""
    generation: int = 0
    evaluations: int = 0
    seconds: float = 0.0
    log_mark: log.Mark = log.Mark()

    def check_within(self, generations: int, last_stage: str, run: Path) -> None:
        if self.stage == last_stage and generations < self.generation:
            raise InputError(f"{run} has done {self.generation:,} generations already, more than the total asked for")


class Summary(msgspec.Struct):
    """`results` is there once the run has finished. `config` shows whether config.toml was changed since."""

    format: int
    results: dict[str, Any] | None
    position: Position
    config: Table


def read_versioned(path: Path) -> Table:
    """A JSON file of ours, unless it is from the future."""
    with files.reading(path):
        table: Table = json.loads(checks.read_text(path))
        newer = table["format"] > FORMAT
    if newer:
        raise InputError(
            f"{path.parent} has format {table['format']}, and this pyulerl reads up to {FORMAT}: upgrade it"
        )
    return table


def create(settings: Config, out: Path | None) -> Path:
    return files.create_folder(out, settings.task, CONFIG, msgspec.toml.encode(settings))


def write_summary(run: "Run[Any]", results: dict[str, Any] | None, position: Position) -> None:
    summary = Summary(FORMAT, results, position, msgspec.to_builtins(run.config))
    files.write_atomically(run.path / SUMMARY, encode_json(summary))


def encode_json(content: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content)) + b"\n"


def write_champions(folder: Path, stages: dict[str, Champions]) -> None:
    arrays = {
        f"{name}/{part}": values for name, champions in stages.items() for part, values in vars(champions).items()
    }
    files.write_arrays(folder / CHAMPIONS, arrays)


class Run(Generic[ConfigType]):
    """A run as it was when opened; `pyulerl.load` gives a fresh look at one that is still training.

    Attributes:
        path: its folder.
        config: its settings.
        position: how far it has come.
    """

    CONFIG_TYPE: ClassVar[type[Config]]
    config: ConfigType

    def __init__(self, path: Path) -> None:
        self.path = path
        summary = None
        # A kill can come between the first two files.
        if (path / SUMMARY).exists() or (path / LOG).exists():
            table = read_versioned(path / SUMMARY)
            with files.reading(path / SUMMARY):
                summary = msgspec.convert(table, Summary)
                trained_with = config.convert(summary.config, self.CONFIG_TYPE)
        with files.reading(path / CONFIG):
            self.config = config.convert(config.read_table(path / CONFIG), self.CONFIG_TYPE)  # type: ignore[assignment]
            if summary and msgspec.structs.replace(trained_with, generations=self.config.generations) != self.config:
                raise ValueError(f"its settings differ from those in {SUMMARY}, which the run was trained with")
        self.position = summary.position if summary else Position()
        self._results = summary.results if summary and trained_with == self.config else None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    @property
    def finished(self) -> bool:
        return self._results is not None

    @property
    def summary(self) -> dict[str, Any]:
        """The results, as `--json` prints them."""
        if self._results is None:
            raise InputError(f"{self.path} has not finished; resume it first")
        return {"run": str(self.path), **self._results}

    @property
    def log(self) -> dict[str, NDArray[Any]]:
        """Columns by name, with a row for each generation of each stage."""
        return log.read_log(self.path / LOG, self.position.log_mark)

    @functools.cached_property
    def champions(self) -> dict[str, Champions]:
        """The successive champions of each stage that has begun."""
        if not self.position.stage:
            return {}
        return self.read_champions(self.position)

    def read_champions(self, position: Position) -> dict[str, Champions]:
        """The champions up to `position`. The file may be ahead of it, since it is written first."""
        stages = {}
        with files.reading(self.path / CHAMPIONS):
            arrays = files.read_arrays(self.path / CHAMPIONS)
            for name in dict.fromkeys([*(key.partition("/")[0] for key in arrays), position.stage]):
                generations, fitness = (arrays[f"{name}/{part}"].tolist() for part in ("generations", "fitness"))
                shape = (len(generations), self.genome_size(name))
                genomes = checks.floats(name, arrays[f"{name}/genomes"], shape, batch=False)
                stages[name] = Champions(generations, fitness, list(genomes))
                if name == position.stage:
                    stages[name] = stages[name].until(position.generation)
                    break
        return stages

    def evaluations_to(self, fitness: float) -> float:
        """How many evaluations it took until a generation's best was this fit; infinite if none was."""
        columns = self.log
        reached = columns["evaluations"][(columns["evaluations"] > 0) & (columns["best"] >= fitness)]
        return float(reached[0]) if len(reached) else math.inf

    def history(self) -> list[tuple[str, int]]:
        """Every champion so far that can act, as its stage and its index in `champions[stage]`."""
        acting = {name: stage for name, stage in self.champions.items() if name != COMPRESSOR}
        return [(name, index) for name, stage in acting.items() for index in range(len(stage.genomes))]

    def champion_of(self, stage: str) -> Floats:
        if stage not in self.champions:
            raise InputError(f"{self.path} has no {stage} yet; resume it first")
        return self.champions[stage].genomes[-1].copy()

    @functools.cached_property
    def trajectory(self) -> dict[str, NDArray[Any]]:
        """The final champion's recorded behaviour, as columns by name."""
        _ = self.summary
        with files.reading(self.path / TRAJECTORY):
            return {name: np.array(column) for name, column in files.read_arrays(self.path / TRAJECTORY).items()}

    def genome_size(self, stage: str) -> int:
        raise NotImplementedError
