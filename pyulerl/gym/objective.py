"""The episodes that a generation plays, and the frames that the compressor is evolved on."""

from collections.abc import Sequence

import numpy as np

from pyulerl.acting.config import LAST
from pyulerl.acting.stages import TOTALS, VALIDATION, Objective
from pyulerl.base.checks import Floats, Frames
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.gym.config import GymConfig
from pyulerl.gym.copies import agent_of, copies, played
from pyulerl.simulators.rollout import Measures

# Training resets the environment only with seeds from this one up.
TEST_SEEDS = 1_000_000
# Each use of randomness has its own stream; 1 is the compressor's search. A warm-up has the same within its own.
_FRAMES, _SEARCH, _EPISODES, _INTERLEAVING, _WARM_UPS = 0, 2, 3, 4, 5


class GymObjective(Objective):
    def __init__(self, config: GymConfig, compute: Compute) -> None:
        self._config, self._workers = config, copies(config, compute.threads)
        try:
            self.agent = agent_of(config, self._workers)
        except BaseException:
            self.close()
            raise

    def first_frames(self) -> Frames:
        different, rng = self._frames([None] * self._config.compressor.episodes, LAST, 0)
        if len(different) < 2:
            raise InputError(
                f"in the {self._config.plane} plane, every frame of {self._config.env} looks the same; "
                "train on the other plane, or with a larger networks.size"
            )
        return rng.permutation(different)[: self._config.compressor.frames]

    def frames_seen(self, stage: str, ranked: Floats, generation: int) -> tuple[Frames, np.random.SeedSequence]:
        settings = self._config.compressor
        different, rng = self._frames(list(ranked[-settings.episodes :]), stage, generation)
        frames = rng.permutation(different if len(different) > 1 else different[[0, 0]])[: settings.frames]
        return frames, self._stream(stage, _INTERLEAVING, generation)

    def measures(self, stage: str, genomes: Floats, generation: int) -> Measures:
        """Those that the optimiser compares get the same episodes, which are new in each generation."""
        settings, is_test = self._config.stages[stage], generation == VALIDATION
        count: int = settings.judged_episodes if is_test else settings.episodes
        groups = np.arange(len(genomes)) // (len(genomes) if is_test else settings.compared or len(genomes))
        drawn = np.array(self._seeds(count * (int(groups[-1]) + 1), stage, _EPISODES, generation))
        seeds = drawn.reshape(-1, count)[groups].ravel().tolist()
        players = [genome for genome in genomes for _ in range(count)]
        outcomes = played(self._workers, self._config, players, seeds, self._config.episode)
        each: dict[str, Sequence[float]] = {
            "reward": [outcome.reward for outcome in outcomes],
            "steps": [outcome.steps for outcome in outcomes],
            "terminated": [outcome.ending == "terminated" for outcome in outcomes],
        }
        means = {name: np.reshape(values, (-1, count)).mean(axis=1) for name, values in each.items()}
        return {"fitness": means["reward"].copy(), TOTALS: np.sum([each.totals for each in outcomes], axis=0)} | means

    def is_noisy(self, stage: str) -> bool:
        return True

    def search_stream(self, stage: str) -> np.random.SeedSequence:
        return self._stream(stage, _SEARCH)

    def close(self) -> None:
        self._workers.__exit__()

    def _frames(
        self, players: Sequence[Floats | None], stage: str, generation: int
    ) -> tuple[Frames, np.random.Generator]:
        """The different frames from an episode of each player, and a stream for choosing among them."""
        count, seeds = self._config.compressor.frames, self._seeds(len(players), stage, _FRAMES, generation)
        seen = np.concatenate(
            self._workers.map("collect", [(*call, count) for call in zip(players, seeds, strict=True)])
        )
        return np.stack(list({frame.tobytes(): frame for frame in seen}.values())), np.random.default_rng(seeds)

    def _stream(self, stage: str, *purpose: int) -> np.random.SeedSequence:
        within = () if stage == LAST else (_WARM_UPS, list(self._config.stages).index(stage))
        return self._config.stream(*within, *purpose)

    def _seeds(self, count: int, stage: str, *purpose: int) -> list[int]:
        rng = np.random.default_rng(self._stream(stage, *purpose))
        seeds: list[int] = rng.integers(TEST_SEEDS, 2**31, size=count).tolist()
        return seeds
