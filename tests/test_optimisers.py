import functools

import numpy as np
import pytest

from pyulerl import InputError, race, river
from pyulerl.evolution import CMAES, Champions, CoSyNE, SimpleGA, Stage, Validation, evolve
from tests.conftest import same_bits

OPTIMISERS = {"cosyne": CoSyNE, "ga": SimpleGA, "cma": CMAES, "diagonal": functools.partial(CMAES, diagonal=True)}
OPTIMISERS["mirrored"] = functools.partial(CMAES, mirrored=True)
each_optimiser = pytest.mark.parametrize("make", OPTIMISERS.values(), ids=OPTIMISERS)


def hill(genomes, _=0):
    return -np.square(genomes.astype(float) - 0.7).sum(axis=1)


def search(optimiser, objective, generations):
    champions = Champions()
    return list(evolve(Stage(optimiser, objective, generations), champions)), champions


@each_optimiser
@pytest.mark.parametrize("dimensions", [1, 12])
def test_it_maximises(make, dimensions):
    rows, champions = search(make(dimensions, seed=0), hill, 200)
    assert champions.best == max(row.best for row in rows) == hill(champions.genomes[-1][None]) > -0.02


@each_optimiser
def test_it_improves_at_the_size_of_a_real_network(make):
    rows, _ = search(make(993, population=40, seed=0), hill, 25)
    assert rows[-1].mean > rows[0].mean + 20


@each_optimiser
def test_seeds_repeat_and_differ_and_leave_numpys_state_alone(make):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    a, b, c = (search(make(5, seed=seed), hill, 5)[0] for seed in (0, 0, 1))
    assert a == b != c
    assert same_bits(before, np.random.get_state()[1])  # noqa: NPY002


@each_optimiser
def test_restored_state_continues_bit_for_bit(make):
    straight, resumed = make(9, seed=1), make(9, seed=2)
    search(straight, hill, 7)
    resumed.restore(straight.state())
    assert search(straight, hill, 20)[0] == search(resumed, hill, 20)[0]


@each_optimiser
def test_nan_ranks_last_is_counted_and_never_wins(make):
    def holed(genomes, _):
        return np.where(np.arange(len(genomes)) % 3 == 0, np.nan, hill(genomes))

    rows, champions = search(make(4, population=40, seed=0), holed, 150)
    assert champions.best > -0.1
    assert all(row.invalid >= 4 and np.isfinite(row.mean) for row in rows)
    with pytest.raises(InputError, match="every fitness in this generation is NaN"):
        search(make(4), lambda genomes, _: np.full(len(genomes), np.nan), 1)


@each_optimiser
@pytest.mark.parametrize(
    "objective", [hill, lambda x, _: np.zeros(len(x)), lambda x, _: x[:, 0]], ids=["converged", "flat", "unbounded"]
)
def test_long_runs_stay_finite(make, objective):
    optimiser = make(3, population=8, seed=0, **({"elites": 2} if make is SimpleGA else {}))
    search(optimiser, objective, 1200)
    assert np.isfinite(optimiser.ask()).all()


@each_optimiser
def test_calls_out_of_turn_and_wrong_shapes(make):
    optimiser = make(3, seed=0)
    with pytest.raises(RuntimeError, match="needs an ask"):
        optimiser.tell([0])
    first = optimiser.ask()
    optimiser.ask()[:] = 0
    assert same_bits(first, optimiser.ask())
    with pytest.raises(InputError, match="fitness must have shape"):
        optimiser.tell([0, 1])
    with pytest.raises(InputError, match="population must be"):
        make(3, population=10**9)


def test_cosyne_shuffles_the_survivors_columns_and_breeds_from_the_best_quarter():
    optimiser = CoSyNE(33, seed=0)
    before = optimiser.ask()
    optimiser.tell(-np.arange(150))
    survivors, children = np.split(optimiser.ask(), [100])
    assert same_bits(np.sort(survivors, axis=0), np.sort(before[:100], axis=0))
    assert (survivors == before[:100]).mean() < 0.05
    new_weights = (children[:, None] != before[:25]).all(axis=1).sum(axis=1)
    assert len(children) == 50 and set(new_weights) == {0, 1} and 0.6 < new_weights.mean() < 0.95


def test_cosyne_can_mutate_each_weight():
    optimiser = CoSyNE(200, mutate="each", initial_range=0, seed=0)
    optimiser.tell(np.zeros(len(optimiser.ask())))
    noise = abs(optimiser.ask()[100:])
    assert np.mean(noise > 0) == pytest.approx(0.8, abs=0.02)
    assert np.median(noise[noise > 0]) == pytest.approx(0.3, rel=0.1) and 5 < noise.max() <= 10


@pytest.mark.parametrize("reverse", [False, True])
def test_the_ga_keeps_elites_and_crosses_any_two(reverse):
    optimiser = SimpleGA(20, reverse_children=reverse, seed=0)
    before = optimiser.ask()
    optimiser.tell(-np.arange(100))
    elites, children = np.split(optimiser.ask(), [10])
    assert same_bits(elites, before[:10])
    matches = (children[:, ::-1] if reverse else children)[:, None] == before
    mutated = (~matches.any(axis=1)).sum(axis=1)
    assert set(mutated) == {0, 1} and 0.12 < mutated.mean() < 0.4
    parents = matches.argmax(axis=1)[mutated == 0]
    assert np.count_nonzero(np.diff(parents), axis=1).max() == 1 and parents.max() > 90


def test_the_ga_breaks_ties_at_random():
    optimiser = SimpleGA(2, seed=0)
    before = optimiser.ask()
    optimiser.tell(np.zeros(100))
    assert (optimiser.ask()[:10, None] == before).all(axis=2).argmax(axis=1).max() > 50


def test_cma_es_learns_a_rotated_valley_and_the_diagonal_one_a_straight_one(rng):
    scales, rotation = np.logspace(0, 3, 10), np.linalg.qr(rng.normal(size=(10, 10)))[0]

    def best(diagonal, axes):
        return search(
            CMAES(10, mean=1, diagonal=diagonal, seed=0), lambda x, _: -np.square(x @ axes * scales).sum(1), 700
        )[1].best

    assert best(False, rotation) > -1e-9 and best(True, np.eye(10)) > -1e-9
    assert best(True, rotation) < -1e-3


def test_an_oversized_covariance_is_refused_with_its_cost():
    with pytest.raises(InputError, match="needs 3,200 MB"):
        CMAES(10_000)


def test_a_goal_ends_the_stage():
    rows = list(evolve(Stage(CoSyNE(3, seed=0), hill, 1000, goal=-0.01), Champions()))
    assert rows[-1].best >= -0.01 > max(row.best for row in rows[:-1])


@each_optimiser
@pytest.mark.parametrize("task", ["race", "river"])
def test_it_improves_on_each_task(make, race_run, task):
    objectives = {
        "race": (33, lambda genomes, _: race.evaluate(race_run.compressor, genomes, seconds=8)),
        "river": (44, lambda genomes, generation: river.evaluate(genomes, "s-sm", seed=generation)),
    }
    dimensions, objective = objectives[task]
    rows, _ = search(make(dimensions, population=40, seed=0), objective, 25)
    assert np.mean([row.mean for row in rows[-5:]]) > 1.5 * max(rows[0].mean, 1)


def test_a_lower_learning_rate_steadies_the_mean_under_noise(rng):
    def error(learning_rate):
        optimiser = CMAES(200, mean=0.7, population=16, diagonal=True, learning_rate=learning_rate, seed=0)
        search(optimiser, lambda genomes, _: hill(genomes) + rng.normal(0, 30, len(genomes)), 60)
        return -hill(optimiser.mean[None])

    assert error(0.3) < error(1) / 2


def test_validation_comes_on_schedule_and_at_the_end_and_any_ask_and_tell_will_do():
    class Mine:
        mean = np.zeros(2)

        def ask(self):
            return [self.mean - 0.1, self.mean + 0.1]

        def tell(self, fitness):
            self.mean = self.ask()[np.argmax(fitness)]

    champions = Champions()
    rows = list(evolve(Stage(Mine(), hill, 5, validation=Validation(3, hill)), champions))
    assert [row.evaluations for row in rows] == [4, 2, 4, 2, 4] and champions.generations == [1, 3, 5]
    np.testing.assert_allclose(champions.genomes, [[0.1, 0.1], [0.3, 0.3], [0.5, 0.5]], atol=1e-6)


def test_validation_crowns_the_mean_or_a_sample_from_between_two_tests():
    def needle(genomes, generation=3):
        return 1.0 * (generation == 3) * (genomes[:, 0] > 1.0)

    found, centred = Champions(), Champions()
    list(evolve(Stage(CMAES(2, population=50, seed=0), needle, 5, validation=Validation(50, needle)), found))
    list(evolve(Stage(CMAES(9, mean=0.7, seed=0), hill, 1, validation=Validation(5, hill)), centred))
    assert found.best == 1 and same_bits(centred.genomes, np.full(9, 0.7, np.float32))
