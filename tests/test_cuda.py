"""The GPU's kernels give the CPU's bits. Each test runs on a GPU if there is one, and on the CPU through a shim."""

import collections
import contextlib
import ctypes
import functools
import os
import subprocess
import threading
import types
from pathlib import Path

import numpy as np
import pytest

import pyulerl
from pyulerl import MPCNN, InputError, race, river
from pyulerl.base import cuda, gathering
from pyulerl.base.hardware import Compute
from pyulerl.cuda.race import module_for
from pyulerl.race.driver import agent_for
from pyulerl.runs import pool
from pyulerl.simulators.builtin import BuiltInSimulator
from pyulerl.simulators.trials import Rules, Starts
from tests.conftest import same_bits, same_run, untrained, wait_for
from tests.test_river import mutants
from tests.test_trials import DESIGNS, TRACK, drivers, genomes_of

KERNELS = {"race": ("compress_frames", "render_places", "run_trials"), "river": ("settle_landscapes", "play_worlds")}
needs_gpu = pytest.mark.skipif(cuda.readiness() is not None, reason=str(cuda.readiness()))


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    @functools.cache
    def build(name, macros):
        folder = tmp_path_factory.mktemp("shim")
        (folder / "source.cu").write_text(cuda.source((name, macros)))
        defined = (
            f'-DSOURCE="{folder}/source.cu"',
            "-DKERNELS=" + " ".join(f"KERNEL({kernel})" for kernel in KERNELS[name]),
        )
        flags = "-std=c++17", "-O1", "-ffp-contract=off", "-shared", "-fPIC", "-w", f"-I{cuda.SOURCES}"
        subprocess.run(
            [
                os.environ.get("CXX", "c++"),
                *flags,
                *defined,
                Path(__file__).parent / "native/cuda_on_cpu.cpp",
                "-o",
                folder / "a.so",
            ],
            check=True,
        )
        return ctypes.CDLL(folder / "a.so")

    def compiled(module):
        def get_function(kernel):
            launch = getattr(build(*module), f"launch_{kernel}")
            return lambda grid, block, arguments: launch(*grid, *block, ctypes.c_void_p(arguments[0].ctypes.data))

        return types.SimpleNamespace(get_function=get_function)

    return compiled


class FakeCupy(types.SimpleNamespace):
    """NumPy in CuPy's place, with cards of these compute capabilities. It notes what is done, and on which card."""

    def __init__(self, *capabilities):
        facts = [{"major": major, "minor": minor} for major, minor in capabilities]
        runtime = types.SimpleNamespace(
            getDeviceCount=lambda: len(facts), getDeviceProperties=facts.__getitem__, getDevice=lambda: self.card
        )
        stream = types.SimpleNamespace(synchronize=lambda: self.events.append(("wait", self.card)))
        library = types.SimpleNamespace(runtime=runtime, Device=self.on, get_current_stream=lambda: stream)
        arrays = {name: getattr(np, name) for name in ("asarray", "empty", "empty_like", "zeros")}
        super().__init__(**arrays, asnumpy=np.array, from_dlpack=np.asarray, cuda=library, events=[])
        self._thread = threading.local()

    @property
    def card(self):
        """As in CUDA, each thread begins on card 0."""
        return getattr(self._thread, "card", 0)

    def on(self, card):
        @contextlib.contextmanager
        def within():
            before, self._thread.card = self.card, card
            yield
            self._thread.card = before

        device = within()
        device.use = lambda: setattr(self._thread, "card", card)
        return device


class OnCard:
    def __init__(self, array, card):
        self.__array__, self.__dlpack_device__ = lambda *_, **__: array, lambda: (2, card)


@pytest.fixture
def cupy(request, monkeypatch):
    fake = FakeCupy(*getattr(request, "param", [(9, 0)]))
    monkeypatch.setattr(cuda, "cupy", lambda: fake)
    cuda.cards.cache_clear()
    yield fake
    cuda.cards.cache_clear()


@pytest.mark.parametrize("cupy", [[(8, 0), (7, 5), (7, 0)]], indirect=True)
def test_a_call_runs_on_the_card_of_its_arrays_and_waits_for_it(cupy, monkeypatch):
    monkeypatch.setattr(cuda, "launch", lambda *_: cupy.events.append(("launch", cupy.card)))
    net, weights = MPCNN(np.zeros(993)), np.zeros(993)
    calls = {
        (64, 64): lambda frames: net(frames, device="cuda"),
        (33,): lambda controllers: race.evaluate(weights, controllers, device="cuda"),
        (20, 20): lambda iota: river.landscape(iota=iota, device="CUDA"),
        (53,): lambda genomes: river.evaluate(genomes, device="cuda"),
    }
    for shape, call in calls.items():
        cupy.events.clear()
        call(OnCard(np.zeros((2, *shape), np.uint8), 1))
        assert ("launch", 1) in cupy.events and ("launch", 0) not in cupy.events and cupy.events[-1] == ("wait", 1)
        with pytest.raises(InputError, match="card 2, which is older than Turing"):
            call(OnCard(np.zeros((2, *shape), np.uint8), 2))
    with pytest.raises(InputError, match=r"different cards, \[0, 1\]"):
        race.evaluate(OnCard(weights, 0), OnCard(np.zeros(33), 1), device="cuda")


@pytest.mark.parametrize("cupy", [[(7, 0), (6, 1)]], indirect=True)
def test_cards_before_turing_get_one_line(cupy, pyulerl_):
    assert pyulerl_("info", "--json").json[0]["cuda"] is False
    assert "7.5 (Turing) or newer; here: 7.0, 6.1" in pyulerl_("race", "train", "--device", "cuda").refusal()


@pytest.mark.parametrize("cupy", [[(8, 0), (6, 1), (9, 0)]], indirect=True)
def test_a_set_has_a_process_for_each_card_and_none_of_its_work_in_the_parent(cupy, monkeypatch):
    def workers(name, makers):
        raise LookupError([maker.args[1] for maker in makers])

    monkeypatch.setattr(pool, "Workers", workers)
    with pytest.raises(LookupError, match=r"\[0, 2\]"):
        river.train(runs=9, threads=16, device="cuda")
    assert cupy.events == []


@pytest.fixture(params=["shim", pytest.param("gpu", marks=needs_gpu)])
def scale(request, monkeypatch):
    """Puts the shim in the GPU's place, or not, and says how many times larger the batches can be."""
    if request.param == "gpu":
        return 20
    monkeypatch.setattr(cuda, "_compiled", request.getfixturevalue("shim"))
    monkeypatch.setattr(cuda, "_address", lambda array: array.ctypes.data)
    request.getfixturevalue("cupy")
    return 1


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_mpcnn(rng, scale, monkeypatch, activation):
    monkeypatch.setattr(cuda, "_BYTES_AT_ONCE", 3 * 4096 * scale)
    net, frames = MPCNN(rng.normal(0, 0.3, (3, 993)), activation), rng.integers(0, 256, (5 * scale, 64, 64), np.uint8)
    assert same_bits(net(frames), net(frames, device="cuda"))
    assert net(frames[0], device="cuda").shape == (3, 3) and net(frames[:0], device="cuda").shape == (3, 0, 3)


def test_render(rng, scale):
    places, tilts = rng.uniform(-1, 1, (200 * scale, 3)) * (714, 19.5, 4), rng.uniform(-0.02, 0.02, (200 * scale, 2))
    places[::2, 1] /= 4  # on the road, where the CPU leaves out the rows that can only be road
    assert same_bits(race.render(TRACK, places, tilt=tilts), race.render(TRACK, places, tilt=tilts, device="cuda"))


def test_other_shapes_of_mpcnn(rng, scale):
    shape = pyulerl.Shape(size=37, maps=(3, 7), features=4, filters=(3, 2, 5), pools=(2, 2, 4))
    net, frames = (
        MPCNN(rng.normal(0, 0.3, shape.weights), shape=shape),
        rng.integers(0, 256, (3 * scale, 37, 37), np.uint8),
    )
    assert same_bits(net(frames), net(frames, device="cuda"))
    with pytest.raises(InputError, match="must fit in 45,000 bytes"):
        race.train(driver={"maps": 40}, device="cuda")


@pytest.mark.parametrize(("design", "own"), list(zip(DESIGNS, [False, True, False, True], strict=True)))
def test_trials(rng, scale, design, own):
    some, simulator = (
        drivers(rng, 3 * scale, design, own),
        BuiltInSimulator([TRACK, TRACK.mirrored()], Rules(8, False, 3)),
    )
    starts = Starts.on_each(2, [(0, 0, 0), (100, 3, 0.4)])._replace(
        variations=rng.normal((1, 1, 0), (0.1, 0.1, 0.001), (4, 3))
    )
    on_cpu, on_gpu = (
        simulator.run(agent_for(design), genomes_of(some), starts, Compute(2, device)) for device in ("cpu", "cuda")
    )
    assert on_cpu.shape == on_gpu.shape and same_bits(on_cpu, on_gpu)
    assert same_bits(
        *(
            race.evaluate(some.compressors, some.controllers, design=design, seconds=scale, device=device)
            for device in ("cpu", "cuda")
        )
    )


@pytest.mark.parametrize("size", [20, 13])
def test_landscapes(rng, scale, size):
    iotas, filters = (
        rng.choice([0, 15, -15], (3 * scale, size, size), p=[0.85, 0.05, 0.1]),
        rng.normal(0.1, 0.2, (3 * scale, 9)),
    )
    for taps in filters, None:
        assert same_bits(river.landscape(iotas, taps), river.landscape(iotas, taps, device="cuda"))


@pytest.mark.parametrize("strategy", ["s-sm", "e-sm", "fn"])
def test_animats(rng, scale, strategy):
    genomes = mutants(rng, 1 if scale == 1 else 400, strategy)
    rules = {"width": 1} if scale == 1 else {}
    scores = river.evaluate(genomes, strategy, 3, first_stream=9, **rules)
    assert scores.any() and same_bits(
        scores, river.evaluate(genomes, strategy, 3, first_stream=9, device="cuda", **rules)
    )
    best = genomes[scores.argmax()]
    assert river.robustness(best, strategy, 3 * scale) == river.robustness(best, strategy, 3 * scale, device="cuda")


SMALL_RACE = {
    "trial": {"seconds": 0.6},
    "compressor": {"generations": 1, "population": 4, "frames": 2},
    "controller": {"population": 4, "jittered_starts": 0, "random_starts": 0, "car_spread": 0, "pitch_spread": 0},
}
SMALL_RIVER = {"recipe": "paper", "strategy": "s-sm", "rules": {"width": 1}}


def test_runs_share_launches_and_keep_the_cpus_bits(scale, monkeypatch, short_river_test):
    each = [
        {"task": "race", "generations": 2, **SMALL_RACE},
        {"task": "race", "generations": 3, "track": "test-2", **SMALL_RACE},
        {"task": "river", "generations": 2, "search": {"population": 4, "elites": 1}, **SMALL_RIVER},
        {"task": "river", "generations": 2, "search": {"population": 7, "elites": 1}, **SMALL_RIVER},
    ]
    grids, compiled = collections.defaultdict(list), cuda._compiled

    def watched(module):
        def get_function(kernel):
            function = compiled(module).get_function(kernel)
            return lambda grid, *rest: (grids[kernel].append(grid), function(grid, *rest))

        return types.SimpleNamespace(get_function=get_function)

    monkeypatch.setattr(cuda, "_compiled", watched)
    group = [(seed, untrained(out=f"gpu-{seed}", seed=seed, **settings), None) for seed, settings in enumerate(each)]
    news = list(pool._Trainer(Compute(1, "cuda"), cuda.cards()[0]).train(group, True))
    assert sorted(one.job for one in news if one.finished) == [0, 1, 2, 3]
    assert grids["run_trials"][:3] == [(4, 2), (4, 2), (4, 1)] and grids["play_worlds"][:2] == [(35, 2)] * 2
    for seed, settings in enumerate(each):
        assert same_run(pyulerl.load(f"gpu-{seed}"), pyulerl.train(seed=seed, **settings))


@pytest.mark.parametrize("cupy", [[(8, 0), (9, 0)]], indirect=True)
def test_a_run_that_ends_launches_for_the_others_on_their_card(cupy, monkeypatch):
    def advance(is_short, *_):
        if is_short:
            wait_for(lambda: gathering.CURRENT.get()._requests)
        else:
            cuda.launch(("race", ()), "run_trials", 1, 1)
        yield from ()

    monkeypatch.setattr(pool, "advance", advance)
    monkeypatch.setattr(cuda, "launch_together", lambda requests: cupy.events.append((len(requests), cupy.card)))
    list(pool._Trainer(Compute(1, "cuda"), 1).train([(0, True, None), (1, False, None)], False))
    assert cupy.events == [(1, 1)]


def test_a_failed_launch_ends_all_the_runs_that_share_it(cupy, monkeypatch):
    monkeypatch.setattr(cuda, "_address", id)
    monkeypatch.setattr(cuda, "_compiled", lambda module: 1 / 0)
    group = [(seed, untrained("river", str(seed), seed=seed), None) for seed in range(3)]
    with pytest.raises(ZeroDivisionError):
        list(pool._Trainer(Compute(1, "cuda"), 0).train(group, False))


def test_a_run_with_a_users_part_shares_no_process():
    own = {"controller": {"fitness": "tests.own_parts:far"}}
    runs = [untrained("race", str(seed), seed=seed, **own if seed == 1 else {}) for seed in range(5)]
    groups = pool._grouped([pool.Job(run.reopened, None) for run in runs], 3)
    assert [[job for job, *_ in group] for group in groups] == [[1], [0, 2, 3], [4]]


@needs_gpu
@pytest.mark.parametrize(
    ("task", "recipe"), [(task, recipe) for task in (race, river) for recipe in task.task.TASK.recipes]
)
def test_a_run_can_start_on_one_device_and_resume_on_the_other(task, recipe):
    task.train(recipe, seed=1, generations=3, out="a", device="cuda")
    assert same_run(pyulerl.resume("a", generations=6), task.train(recipe, seed=1, generations=6))


@needs_gpu
@pytest.mark.parametrize("library", ["cupy", "torch", "jax.numpy"])
def test_arrays_on_the_gpu_stay_there(rng, library):
    module, cupy = pytest.importorskip(library), cuda.cupy()
    move = functools.partial(module.asarray, device="cuda") if library == "torch" else module.asarray
    some, frames = drivers(rng, 6), rng.integers(0, 256, (6, 64, 64), np.uint8)
    calls = [
        (MPCNN(some.compressors), frames),
        (functools.partial(race.evaluate, some.compressors), some.controllers),
        (river.landscape, rng.normal(size=(6, 20, 20)).astype(np.float32)),
        (river.evaluate, mutants(rng, 6)),
    ]
    for call, batch in calls:
        result = call(move(batch)[::2], device="cuda")
        assert isinstance(result, cupy.ndarray) and same_bits(result.get(), call(batch[::2]))
        with pytest.raises(InputError, match='is on the GPU; pass device="cuda"'):
            call(move(batch))
    moved = move(frames)
    assert (
        pyulerl.base.checks.frames("frames", moved, (64, 64), device="cuda").data.ptr
        == cupy.from_dlpack(moved).data.ptr
    )
    with pytest.raises(InputError, match=r"controllers\[0, 0\] is NaN"):
        race.evaluate(some.compressors, move(some.controllers * np.nan), device="cuda")


@needs_gpu
def test_a_result_too_large_for_the_card_is_one_line():
    with pytest.raises(InputError, match="too large for the GPU"):
        MPCNN(np.zeros((200_000, 993), np.float32))(cuda.cupy().zeros((200_000, 64, 64), np.uint8), device="cuda")


@pytest.mark.skipif(cuda.readiness() is None, reason="there is a GPU")
def test_without_a_gpu_nothing_falls_back_to_the_cpu(pyulerl_):
    assert "the device cuda needs" in pyulerl_("river", "train", "--device", "cuda").refusal()
    assert not list(Path().iterdir())


MODULES = [("race", ()), module_for(DESIGNS[3].shape.sizes), *(("river", (("WORLD_SIZE", size),)) for size in (20, 13))]
# As in cupy/cuda/compiler.py of CuPy 14.
CUPY_ADDS = ("-ftz=true", "--device-as-default-execution-space")


@pytest.mark.parametrize("module", MODULES, ids=range(len(MODULES)))
def test_nvrtc_compiles_the_kernels_with_cupys_options(module):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="needs NVRTC")
    assert not [option for option in cuda.OPTIONS if "ftz" in option or "default" in option], (
        "NVRTC before 12.9 refuses repeats"
    )
    _, program = nvrtc.nvrtcCreateProgram(cuda.source(module).encode(), b"kernels.cu", 0, [], [])
    options = [option.encode() for option in (*cuda.OPTIONS, *CUPY_ADDS, "-arch=sm_75")]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
    assert nvrtc.nvrtcGetCUBINSize(program)[1] > 10_000
