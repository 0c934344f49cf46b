"""A seed keeps giving the same champions. A change that means to alter them says so in the changelog.

NumPy's doubles may differ in their last bit between processors, but these runs are too short for that to reach a
float32 weight. Runs in TORCS depend on its build and on Mesa's, so only `python -m bench.against` compares those.
"""

import pytest

from tests.short_runs import SHORT_RUNS, champion_digest

PINNED = {
    "race, paper": "18979252b5b35772",
    "race, best": "40f5cca594fd5298",
    "race, best, resumed": "40f5cca594fd5298",
    "race, interleaved": "bd3e383e99d69e19",
    "race, warm-up and relu": "3ced68bc4abf4a03",
    "river, paper, fn": "9353d1bc96b30b8f",
    "river, paper, e-sm, resumed": "40060f1aab61ccdf",
    "river, author, s-sm": "5e07c0e0d9c71eae",
    "river, best": "67bb0fbdd009e90d",
    "gym, best": "3f665a1ddcb8bcab",
    "gym, paper, interleaved and resumed": "51012d5cd758e0da",
}


@pytest.mark.parametrize("name", [name for name, run in SHORT_RUNS.items() if not run.needs_torcs])
def test_a_seed_gives_its_pinned_champions(pyulerl_, name):
    for arguments in SHORT_RUNS[name].commands("."):
        assert pyulerl_(*arguments).status == 0
    assert champion_digest("run") == PINNED[name]
