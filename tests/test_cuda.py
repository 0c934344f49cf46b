"""The GPU's kernels give the CPU's bits. Each test runs on a GPU if there is one, and on the CPU through a shim."""

import ctypes
import functools
import os
import subprocess
import types
from pathlib import Path

import numpy as np
import pytest

import pyulerl
from pyulerl import MPCNN, InputError, race, river
from pyulerl.base import cuda
from pyulerl.base.hardware import Compute
from pyulerl.simulators.trials import Course, Rules
from tests.conftest import same_bits, same_run
from tests.test_river import mutants
from tests.test_trials import DESIGNS, TRACK, drivers

KERNELS = {"race": ("compress_frames", "render_places", "run_trials"), "river": ("settle_landscapes", "play_worlds")}
needs_gpu = pytest.mark.skipif(cuda.readiness() is not None, reason=str(cuda.readiness()))


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    @functools.cache
    def build(name, world_size):
        folder = tmp_path_factory.mktemp("shim")
        (folder / "source.cu").write_text(cuda.source(name, world_size))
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

    def launch(module, kernel, blocks, threads, *arguments):
        values = [
            np.array(0 if each is None else each.ctypes.data if isinstance(each, np.ndarray) else each)
            for each in arguments
        ]
        getattr(build(*module), f"launch_{kernel}")(
            blocks, threads, (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        )

    return launch


@pytest.fixture(params=["shim", pytest.param("gpu", marks=needs_gpu)])
def scale(request, monkeypatch):
    """Puts the shim in the GPU's place, or not, and says how many times larger the batches can be."""
    if request.param == "gpu":
        return 20
    stream = types.SimpleNamespace(get_current_stream=lambda: types.SimpleNamespace(synchronize=lambda: None))
    arrays = {name: getattr(np, name) for name in ("asarray", "empty", "empty_like", "zeros")}
    monkeypatch.setattr(cuda, "cupy", lambda: types.SimpleNamespace(**arrays, asnumpy=np.array, cuda=stream))
    monkeypatch.setattr(cuda, "launch", request.getfixturevalue("shim"))
    return 1


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_mpcnn(rng, scale, monkeypatch, activation):
    monkeypatch.setattr(cuda, "_BYTES_AT_ONCE", 3 * 4096 * scale)
    net, frames = MPCNN(rng.normal(0, 0.3, (3, 993)), activation), rng.integers(0, 256, (5 * scale, 64, 64), np.uint8)
    assert same_bits(net(frames), net(frames, device="cuda"))
    assert net(frames[0], device="cuda").shape == (3, 3) and net(frames[:0], device="cuda").shape == (3, 0, 3)


def test_render(rng, scale):
    places, tilts = rng.uniform(-1, 1, (200 * scale, 3)) * (714, 19.5, 4), rng.uniform(-0.02, 0.02, (200 * scale, 2))
    assert same_bits(race.render(TRACK, places, tilt=tilts), race.render(TRACK, places, tilt=tilts, device="cuda"))


@pytest.mark.parametrize(("design", "own"), [(DESIGNS[0], False), (DESIGNS[1], True), (DESIGNS[2], False)])
def test_trials(rng, scale, design, own):
    some, course = drivers(rng, 3 * scale, design, own), Course([TRACK, TRACK.mirrored()], rules=Rules(8, False, 3))
    course.start_at([(0, 0, 0), (100, 3, 0.4)], np.float32(rng.normal((1, 1, 0), (0.1, 0.1, 0.001), (4, 3))))
    for on_cpu, on_gpu in zip(
        *(course.run(some, Compute(2, device), record=True) for device in ("cpu", "cuda")), strict=True
    ):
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


@needs_gpu
@pytest.mark.parametrize(("task", "recipe"), [(task, recipe) for task in (race, river) for recipe in task.TASK.RECIPES])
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
    assert pyulerl.checks.frames("frames", moved, (64, 64), device="cuda").data.ptr == cupy.from_dlpack(moved).data.ptr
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


@pytest.mark.parametrize(("name", "size"), [("race", None), ("river", 20), ("river", 13)])
def test_nvrtc_compiles_the_kernels(name, size):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="needs NVRTC")
    _, program = nvrtc.nvrtcCreateProgram(cuda.source(name, size).encode(), b"kernels.cu", 0, [], [])
    options = [option.encode() for option in (*cuda.OPTIONS, "--ftz=true", "-arch=sm_90")]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
    assert nvrtc.nvrtcGetCUBINSize(program)[1] > 10_000
