"""Trains the variants of a recipe, keeping whatever an earlier call left in the folder."""

import re

from pyulerl.base.hardware import Compute
from pyulerl.runs.sets import RunSet

# Apart from the seeds of `reproduce`, since an ablation decides what stays in a recipe.
FIRST_SEED = 1001


def trained_variants(task, variants, folder, only=""):
    for name, (runs, changes) in variants.items():
        if only in name:
            config = task.configure(recipe="best", seed=FIRST_SEED, **changes)
            found = RunSet.create_or_open(task, config, folder / re.sub(r"\W+", "-", name), runs)
            yield name, list(task.finish(found, None, Compute.of(), progress=True))
