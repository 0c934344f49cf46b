"""Optimisers that ask and tell, and the loop that runs them. All of them maximise."""

from pyulerl.evolution.cosyne import CoSyNE
from pyulerl.evolution.loop import Champions, Generation, Stage, evolve
from pyulerl.evolution.optimiser import Optimiser

__all__ = ["Champions", "CoSyNE", "Generation", "Optimiser", "Stage", "evolve"]
