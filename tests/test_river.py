import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies

from pyulerl import InputError, _core, river
from pyulerl.base.hardware import Compute
from pyulerl.river import Fate, Game, Rules, World
from tests import river_oracle as oracle
from tests.conftest import same_bits

FILTER = [0.12, 0.12, 0.12, 0.12, 0, 0.12, 0.12, 0.12, 0.12]
MAP = str(World.generate(3, 1))


def network_for(table):
    """44 weights whose decision table has the rows of `table` that can ever be used."""
    rows = [(0, oracle.GRASS), (0, oracle.STONE), (1, oracle.GRASS), (1, oracle.STONE), (1, oracle.WATER)]
    rng = np.random.default_rng(0)
    while True:
        first = rng.normal(0, 2, (6, 4))
        first[oracle.WATER] = first[oracle.STONE]  # the reference table answers both alike when carrying
        hidden = np.tanh([first[cell] + carrying * first[5] for carrying, cell in rows])
        weights = np.append(first, np.linalg.lstsq(hidden, [table[row] for row in rows], rcond=None)[0])
        if all((oracle.decision_table(weights)[row] == table[row]).all() for row in rows):
            return weights


REFERENCE = network_for(oracle.REFERENCE_TABLE)


def mutants(rng, count, strategy="fn"):
    """From hopeless to nearly perfect."""
    genomes = (
        np.append(REFERENCE, FILTER)
        + rng.normal(size=(count, 53)) * np.append([0.6] * 44, [0.1] * 9) * rng.random((count, 1)) ** 2
    )
    return np.ascontiguousarray(
        genomes[:, {"fn": slice(53), "s-sm": slice(44), "e-sm": slice(44, 53)}[strategy]], np.float32
    )


@pytest.mark.parametrize("width", range(4))
def test_worlds_equal_the_oracles(width):
    for seed in [0, 2**64 - 1, *oracle.test_seeds(200)]:
        world, (grid, start) = World.generate(width, seed), oracle.make_world(width, seed)
        assert (world.grid == grid).all() and world.position == (0, start) and str(world) == oracle.draw(grid, start)


def test_test_seeds_and_tables_equal_the_oracles(rng):
    assert river.robustness_seeds(50).tolist() == oracle.test_seeds(50)
    assert (river.REFERENCE_TABLE == oracle.REFERENCE_TABLE).all()
    assert all(
        (Game("s-sm").table(weights) == oracle.decision_table(weights)).all() for weights in rng.normal(size=(300, 44))
    )


@pytest.mark.parametrize("size", [20, 10, 23, 48])
def test_landscapes_equal_the_oracles(rng, monkeypatch, on_each_isa, size):
    monkeypatch.setattr(oracle, "SIZE", size)
    iotas = (
        rng.choice(np.float32([0, 1, -1]), (12, size, size), p=[0.88, 0.02, 0.1]) * np.tile([1, 15], 6)[:, None, None]
    )
    filters = rng.uniform(-0.05, 0.25, (12, 9))
    assert same_bits([oracle.landscape(iota) for iota in iotas], *on_each_isa(lambda: river.landscape(iotas)))
    expected = [oracle.landscape(iota, taps) for iota, taps in zip(iotas, filters, strict=True)]
    np.testing.assert_allclose(river.landscape(iotas, filters), expected, rtol=1e-4, atol=1e-4)
    assert same_bits(*on_each_isa(lambda: river.landscape(iotas, filters)))


def test_stopping_at_a_repeat_changes_no_bit(rng):
    iotas = rng.choice(np.float32([0, 15, -15]), (400, 20, 20), p=[0.85, 0.05, 0.1])
    filters = rng.normal(0, 1, (400, 9)).astype(np.float32)
    assert same_bits(_core.landscapes(iotas, filters, 1, shortcuts=False), river.landscape(iotas, filters, threads=3))
    assert same_bits(river.landscape(iotas[3].T, filters[3]), river.landscape(iotas.transpose(0, 2, 1), filters[3])[3])


@pytest.mark.parametrize(
    ("recipe", "strategy", "ages"),
    [
        ("paper", "s-sm", [50, 37, 49, 69, 37, 46, 32, 67, 33, 33]),
        ("paper", "e-sm", [50, 53, 49, 55, 37, 46, 32, 91, 33, 33]),
        ("author", "s-sm", [42, 33, 49, 69, 37, 46, 32, 67, 33, 32]),
        ("author", "e-sm", [50, 53, 49, 55, 37, 46, 32, 75, 33, 32]),
    ],
)
def test_the_oracles_test_vectors(recipe, strategy, ages):
    genome = REFERENCE if strategy == "s-sm" else FILTER
    assert [
        river.play(World.generate(3, seed), genome, strategy, recipe=recipe).age for seed in oracle.test_seeds(10)
    ] == ages


@pytest.mark.parametrize(("recipe", "completion", "age"), [("paper", 0.9893, 46.25), ("author", 1, 45.42)])
def test_the_reference_table_in_the_robustness_test(recipe, completion, age):
    result = river.robustness(REFERENCE, "s-sm", recipe=recipe)
    assert (result["worlds"], result["completion"], round(result["mean_age"], 2)) == (10_000, completion, age)


def test_episodes_equal_the_oracles_in_failure_too(rng):
    fates = set()
    for seed, genome in enumerate(mutants(rng, 80, "s-sm")):
        episode = river.play(World.generate(seed % 4, seed), genome, "s-sm", step_limit=60)
        assert episode.solved * episode.age == oracle.episode(
            oracle.decision_table(genome), None, *oracle.make_world(seed % 4, seed), 60
        )
        *_, last = episode.worlds()
        assert last.age == episode.age and last.fate == (episode.fate if episode.fate < Fate.STUCK else Fate.ALIVE)
        fates.add(episode.fate)
    assert fates >= {Fate.SOLVED, Fate.DROWNED, Fate.STUCK, Fate.TOO_OLD}


@pytest.mark.parametrize("strategy", ["s-sm", "e-sm", "fn"])
def test_fitness_is_the_same_for_any_shortcut_split_thread_count_and_instruction_set(rng, on_each_isa, strategy):
    genomes = mutants(rng, 40, strategy)
    scores = river.evaluate(genomes, strategy, 7, threads=1)
    assert scores.dtype == np.int32 and scores.max() == 40 and scores.min() < 15
    singly = [river.evaluate(genome, strategy, 7, first_stream=index) for index, genome in enumerate(genomes)]
    slow = Game(strategy, shortcuts=False).score(genomes, 7, 0, Compute(2))
    assert same_bits(scores, singly, slow, river.evaluate(genomes, strategy, 7, threads=3))
    assert same_bits(scores[:12], *on_each_isa(lambda: river.evaluate(genomes[:12], strategy, 7)))
    assert not same_bits(scores, river.evaluate(genomes, strategy, 8))


@pytest.mark.parametrize("threads", [1, 3])
def test_giving_up_on_the_hopeless_keeps_the_same_elites(rng, threads):
    for genomes in mutants(rng, 100), rng.normal(size=(100, 53)).astype(np.float32):
        scores = river.evaluate(genomes)
        assert same_bits(
            Game().score(genomes, 0, 0, Compute(threads), 25), np.where(scores < np.sort(scores)[-25], -1, scores)
        )


def test_an_attempt_stops_at_its_first_failure():
    no_bridges = oracle.REFERENCE_TABLE * (0, 1, 0, 1, 1)
    no_bridges[:, oracle.STONE] = no_bridges[:, oracle.GRASS] = no_bridges[:, oracle.WATER] = no_bridges[
        0, oracle.GRASS
    ]
    assert river.evaluate(network_for(no_bridges), "s-sm") == 10
    assert river.evaluate(REFERENCE, "s-sm", step_limit=10) == 0


@pytest.mark.parametrize("rules", [Rules(size=30, width=6, step_limit=400), Rules(size=13, stones=9, traps=2)])
def test_other_terrains(rng, rules):
    genomes, seeds = mutants(rng, 4), river.robustness_seeds(8)
    ages = Game("fn", rules).ages(genomes, seeds, Compute(2))
    assert same_bits(ages, Game("fn", rules, shortcuts=False).ages(genomes, seeds, Compute(2)))
    assert (
        river.robustness(REFERENCE, "s-sm", 50, size=rules.size, width=rules.width, step_limit=400)["completion"] > 0.8
    )
    grid = Game("fn", rules).world(1).grid
    assert grid.shape == (rules.size, rules.size) and (grid == oracle.STONE).sum() == rules.stones + rules.width
    assert (grid == oracle.WATER).sum() == rules.size * rules.width


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
def test_weights_that_are_not_finite_never_win(bad):
    genomes = np.where(np.eye(53), bad, np.append(REFERENCE, FILTER))
    assert not river.evaluate(genomes).any()
    assert river.play(World(MAP), genomes[0]).fate == Fate.BAD_WEIGHTS


def test_huge_weights_give_the_same_bits_everywhere(rng, on_each_isa):
    genomes = mutants(rng, 30) * np.where(rng.random((30, 53)) < 0.2, np.float32(1e37), 1)
    assert same_bits(*on_each_isa(lambda: river.evaluate(genomes)))


@pytest.mark.parametrize("strategy", ["s-sm", "e-sm", "fn"])
def test_the_best_recipe_gives_plain_weights_that_beat_its_own_first_success(strategy):
    of_table, of_filter = {"table_generations": 20}, {"searched_worlds": 2000, "filter_generations": 20}
    refine = {"rounds": 2} | {"s-sm": of_table, "e-sm": of_filter, "fn": of_table | of_filter}[strategy]
    run = river.train(seed=1, strategy=strategy, refine=refine)
    assert (
        run.config.recipe == "best"
        and run.summary["solved"]
        and run.summary["generations"] == run.champions["animat"].generations[-1]
    )
    first, final = (
        river.robustness(genome, strategy, 1000) for genome in (run.champions["animat"].genomes[-1], run.champion)
    )
    assert final == run.robustness(1000)
    assert final["mean_age"] + 300 * (1 - final["completion"]) < first["mean_age"] + 300 * (1 - first["completion"]) - 1


def test_a_world_steps_and_copies():
    world = World("." * 20 + "\nAo~X" + "." * 16 + "\nR" + "." * 19 + ("\n" + "." * 20) * 17)
    right, before = river.MOVES.index((1, 0)), world.copy()
    assert (world.step(0), world.position) == (Fate.ALIVE, (0, 1))
    assert (world.step(right, 1), world.carrying, world.grid[1, 1]) == (Fate.ALIVE, True, river.Kind.GRASS)
    for twin in copy.deepcopy(world), pickle.loads(pickle.dumps(world)):
        assert (twin.carrying, twin.age, twin.step(right)) == (True, 2, Fate.DROWNED)
    assert (world.step(right, -1), world.carrying, world.step(right), world.age) == (Fate.ALIVE, False, Fate.TRAPPED, 4)
    with pytest.raises(InputError, match="episode is over"):
        world.step(0)
    with pytest.raises(InputError, match="a move is 0 to 7"):
        before.step(8)
    assert isinstance(before, World) and before.step(river.MOVES.index((0, 1))) == Fate.SOLVED


def test_play_leaves_the_world_alone_and_explains_itself():
    world = World(MAP)
    episode = river.play(world, REFERENCE, "s-sm")
    situation = episode.situation(world)
    assert str(world) == MAP and episode.solved
    assert same_bits(situation.landscape, oracle.landscape(15 * np.array([0, 1, 1, -1, -1])[world.grid]))


def test_maps_as_people_save_them():
    for text in (
        "\ufeff\r\n" + MAP.replace("\n", " \r\n\r\n"),
        "# carte à moi\n" + MAP.swapcase(),
        "\t".join(MAP).rstrip(),
    ):
        Path("ma carte é.txt").write_bytes(text.encode())
        assert str(World.load("ma carte é.txt")) == MAP


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAP[:45] + "?" + MAP[46:], "line 3, column 4: unknown character '\\?'"),
        (MAP[:21] + MAP[22:], "line 2, column 20: the line has 19 cells, not 20"),
        ("." + MAP, "line 1, column 21: the line has 21 cells"),
        (MAP[:-21], "line 20, column 1: the map ends after 19 lines"),
        (MAP + "." * 20, "line 21, column 1: the map has more than 20 lines"),
        (MAP[:-2] + "A", "line 20, column 20: a second animat"),
        (MAP[:-2] + "R", "line 20, column 20: a second resource"),
        (MAP.replace("A", "."), "no line or column has the animat"),
        (MAP.replace("R", "."), "no line or column has the resource"),
    ],
    ids=range(9),
)
def test_bad_maps_are_refused_with_line_and_column(text, message):
    Path("map.txt").write_text(text)
    with pytest.raises(InputError, match=f"map.txt: {message}"):
        World.load("map.txt")


@given(
    strategies.integers(0, len(MAP)), strategies.text(".Ro~XAarß?é#\0\t\r\n ", max_size=3), strategies.integers(0, 3)
)
def test_any_edit_gives_a_world_or_one_line(at, inserted, removed):
    try:
        assert str(World(MAP[:at] + inserted + MAP[at + removed :])).count("A") == 1
    except InputError as error:
        assert "line" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: river.evaluate(np.zeros((2, 44))), r"fn genomes must have shape \(53,\)"),
        (lambda: river.evaluate(np.zeros(53), steps=3), "nearest known is"),
        (lambda: river.evaluate(np.zeros(53), stones=400), "over half the near bank"),
        (lambda: river.landscape(np.zeros((2, 20, 19))), r"iota must have shape \(20, 20\)"),
        (lambda: river.landscape(np.zeros((2, 20, 20)), np.zeros((3, 9))), "must match"),
        (lambda: river.play(MAP, np.zeros(53)), "must be a river.World"),
        (lambda: World.generate(-1, 0), "width must be"),
        (lambda: river.train("paper", search={"population": 10}), "no room for children"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
