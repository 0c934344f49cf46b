"""Trains the variants of a recipe, keeping whatever an earlier call left in the folder."""

import re

from pyulerl.base.hardware import Compute
from pyulerl.experiments.comparison import trained_set

# Apart from the seeds of `reproduce`, since an ablation decides what stays in a recipe.
FIRST_SEED = 1001


def trained_variants(task, variants, folder, only=""):
    for name, (runs, changes) in variants.items():
        if only in name:
            out, settings = folder / re.sub(r"\W+", "-", name), {"recipe": "best", "seed": FIRST_SEED} | changes
            yield name, list(trained_set(task, out, runs, Compute.of(), progress=True, **settings))
