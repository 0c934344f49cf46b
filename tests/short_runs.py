"""Short runs of every task and recipe. They use only the command line and the settings of the first release."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np


class ShortRun(NamedTuple):
    command: str
    config: str = ""
    resume_to: int = 0

    @property
    def needs_torcs(self):
        return "torcs" in self.command

    def commands(self, folder):
        """The argument lists that train it in `folder`/run."""
        config, out = Path(folder, "settings.toml"), str(Path(folder, "run"))
        config.write_text(self.config)
        yield [*self.command.split(), "--seed", "7", "--config", str(config), "--out", out]
        if self.resume_to:
            yield ["resume", out, "--generations", str(self.resume_to)]


_BRIEF = "[compressor]\ngenerations = 4\n"
_REFINE = "[refine]\nrounds = 2\nsearched_worlds = 2000\ntable_worlds = 16\nfilter_worlds = 16\n"
_REFINE += "table_generations = 5\nfilter_generations = 21\n"
_GYM = "[options]\nseconds = 6\nrandom_starts = true\n" + _BRIEF

SHORT_RUNS = {
    "race, paper": ShortRun("race train --recipe paper --generations 12", _BRIEF),
    "race, best": ShortRun("race train --generations 22", _BRIEF),
    "race, best, resumed": ShortRun("race train --generations 8", _BRIEF, resume_to=22),
    "race, interleaved": ShortRun(
        "race train --recipe paper --generations 5 --track test-2 --track training",
        _BRIEF + "population = 16\n[controller]\npopulation = 24\ninterleave_every = 2\n",
    ),
    "race, warm-up and relu": ShortRun(
        "race train --recipe paper --generations 4",
        _BRIEF + "[driver]\nactivation = 'relu'\nsenses_speed = true\ncleans = true\nraw_features = true\n"
        "[[warm_up]]\noptimiser = 'cma-es'\npopulation = 12\ngenerations = 6\n"
        "[controller]\npopulation = 16\njoint = true\ninitial_range = 0.1\n",
    ),
    "race, paper, in TORCS": ShortRun(
        "race train --recipe paper --sim torcs --generations 2",
        _BRIEF + "[controller]\npopulation = 8\n[trial]\nseconds = 6\n",
    ),
    "race, best, in TORCS": ShortRun(
        "race train --sim torcs --generations 2",
        _BRIEF + "[[warm_up]]\npopulation = 12\ngenerations = 4\n[controller]\npopulation = 4\n[trial]\nseconds = 4\n",
    ),
    "river, paper, fn": ShortRun("river train --recipe paper --generations 150"),
    "river, paper, e-sm, resumed": ShortRun("river train --recipe paper --strategy e-sm --generations 3", resume_to=30),
    "river, author, s-sm": ShortRun("river train --recipe author --strategy s-sm"),
    "river, best": ShortRun("river train", _REFINE),
    "gym, best": ShortRun("gym train pyulerl/Race-v0 --generations 7", _GYM),
    "gym, paper, interleaved and resumed": ShortRun(
        "gym train pyulerl/Race-v0 --recipe paper --generations 3",
        _GYM + "population = 12\n[controller]\npopulation = 12\ninterleave_every = 2\n",
        resume_to=6,
    ),
}


def champion_digest(run):
    """Of each stage's last champion, read without pyulerl."""
    with np.load(Path(run, "champions.npz")) as arrays:
        genomes = [arrays[name][-1] for name in arrays if name.endswith("/genomes")]
    return hashlib.sha256(np.concatenate(genomes).tobytes()).hexdigest()[:16]
