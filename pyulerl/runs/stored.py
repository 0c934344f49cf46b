"""The format of a run folder: its files, and the settings and results in them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.base.settings import Config, Values, values_of
from pyulerl.evolution import Champions
from pyulerl.runs import files, log

FORMAT = 2
CONFIG, SUMMARY, LOG, SET, SWEEP = "config.toml", "summary.json", "log.csv", "set.json", "sweep.json"
CHECKPOINT, CHAMPIONS, TRAJECTORY = "checkpoint.npz", "champions.npz", "trajectory.npz"
# A stored config holds the user's tracks and weights, so it may be far longer than any one of the user's files.
LONGEST_TEXT = 200_000_000


class Position(msgspec.Struct):
    """How far training has come: `generation` generations into the stage called `stage`."""

    stage: str = ""
    generation: int = 0
    evaluations: int = 0
    seconds: float = 0.0
    log_mark: log.Mark = log.Mark()


class Summary(msgspec.Struct):
    """`results` is there once the run has finished. `config` shows whether config.toml was changed since."""

    format: int
    results: dict[str, Any] | None
    position: Position
    config: Values


def read_versioned(path: Path) -> Values:
    """A JSON file of ours, unless it is from the future."""
    with files.reading(path):
        table: Values = json.loads(checks.read_text(path, LONGEST_TEXT))
        newer = table["format"] > FORMAT
    if newer:
        raise InputError(
            f"{path.parent} has format {table['format']}, and this pyulerl reads up to {FORMAT}: upgrade it"
        )
    return table


def encode_json(content: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content)) + b"\n"


def plain_values(results: Any) -> Any:
    """With Python's numbers in place of NumPy's, and None for those that are not finite."""

    def listed(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise InputError(f"results are numbers, text, or lists and dicts of those, not {value!r:.60}")
        return value.tolist()

    return json.loads(json.dumps(results, default=listed), parse_constant=lambda _: None)


def encode_summary(config: Config, results: dict[str, Any] | None, position: Position) -> bytes:
    return encode_json(Summary(FORMAT, results, position, values_of(config, parts=False)))


def encode_champions(stages: Mapping[str, Champions]) -> bytes:
    return files.encode_arrays(
        {f"{name}/{part}": values for name, champions in stages.items() for part, values in vars(champions).items()}
    )


def decode_champions(content: bytes, position: Position) -> dict[str, Champions]:
    """Those up to `position`. The file may be ahead of it, since it is written first."""
    arrays, stages = files.decode_arrays(content), {}
    for name in dict.fromkeys([*(key.partition("/")[0] for key in arrays), position.stage]):
        generations, fitness = (arrays[f"{name}/{part}"].tolist() for part in ("generations", "fitness"))
        genomes = arrays[f"{name}/genomes"]
        genomes = checks.floats(name, genomes, (len(generations), *genomes.shape[1:2]), batch=False)
        stages[name] = Champions(generations, fitness, list(genomes))
        if name == position.stage:
            stages[name] = stages[name].until(position.generation)
            break
    return stages
