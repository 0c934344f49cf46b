"""Optimisers that ask and tell, and the loop that runs them. All of them maximise."""

from pyulerl.evolution.loop import Champions, Generation, Stage, Validation, evolve
from pyulerl.evolution.optimiser import Optimiser
from pyulerl.evolution.optimisers.cma_es import CMAES
from pyulerl.evolution.optimisers.cosyne import CoSyNE
from pyulerl.evolution.optimisers.ga import SimpleGA
from pyulerl.evolution.optimisers.paired_es import PairedES
from pyulerl.evolution.search import Search

__all__ = [
    "CMAES",
    "Champions",
    "CoSyNE",
    "Generation",
    "Optimiser",
    "PairedES",
    "Search",
    "SimpleGA",
    "Stage",
    "Validation",
    "evolve",
]
