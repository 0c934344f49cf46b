"""CMA-ES with a variance for each gene and no correlations."""

import functools

from pyulerl.evolution.optimisers import cma_es

make = functools.partial(cma_es.make, diagonal=True)
