"""Optimisers that ask and tell, and the loop that runs them. All of them maximise."""

from pyulerl.evolution.cmaes import CMAES
from pyulerl.evolution.cosyne import CoSyNE
from pyulerl.evolution.loop import Champions, Generation, Stage, Validation, evolve
from pyulerl.evolution.optimiser import Optimiser
from pyulerl.evolution.simple_ga import SimpleGA

__all__ = ["CMAES", "Champions", "CoSyNE", "Generation", "Optimiser", "SimpleGA", "Stage", "Validation", "evolve"]
