import numpy as np
import pytest

from pyulerl import MPCNN, InputError, Shape, _core, race
from pyulerl.networks.mpcnn import saturation, spread
from tests import race_oracle
from tests.conftest import same_bits


@pytest.fixture
def weights(rng):
    return rng.normal(0, 0.3, 993).astype(np.float32)


@pytest.fixture
def frames(rng):
    return rng.integers(0, 256, (37, 64, 64), np.uint8)


@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("scale", [0.1, 1, 3])
def test_features_and_maps_match_the_oracle(weights, frames, activation, scale):
    net = MPCNN(scale * weights, activation)
    expected = np.array([race_oracle.features(net.weights, frame, activation) for frame in frames[:18]])
    assert net(frames[:18]).dtype == np.float32
    np.testing.assert_allclose(
        net(frames[:18]), expected, rtol=1e-4, atol=2e-5 * scale**2 * max(1, abs(expected).max())
    )
    for ours, theirs in zip(
        net.feature_maps(frames[0]), race_oracle.feature_maps(net.weights, frames[0], activation), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=2e-5 * scale**2 * max(1, abs(theirs).max()))


SHAPES = [
    Shape(size=96),
    Shape(size=84, maps=(16, 17, 33), features=8, filters=(5, 3, 3, 1), pools=(4, 2, 3, 2)),
    Shape(size=4, maps=(), features=1, filters=(3,), pools=(2,)),
    Shape(size=37, maps=(1, 2, 3, 64, 5), features=64, filters=(1, 8, 2, 4, 1, 4), pools=(1, 1, 2, 1, 2, 2)),
    Shape(size=256, maps=(2, 2, 2), features=2, filters=(1, 1, 1, 1), pools=(4, 4, 4, 4)),
]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: str(shape.size))
@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_other_shapes_match_the_oracle_and_keep_their_bits(rng, on_each_isa, shape, activation):
    stack, frames = (
        rng.normal(0, 0.15, (2, shape.weights)),
        rng.integers(0, 256, (27, shape.size, shape.size), np.uint8),
    )
    first = MPCNN(stack[0], activation, shape)
    maps = first.feature_maps(frames[0])
    for ours, theirs in zip(maps, race_oracle.feature_maps(stack[0], frames[0], activation, shape.layers), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=2e-5)
    singly = np.array([[MPCNN(weights, activation, shape)(frame) for frame in frames] for weights in stack])
    assert same_bits(singly[0, 0], maps[-1])
    assert same_bits(singly, *on_each_isa(lambda: MPCNN(stack, activation, shape)(frames)))


def test_the_kernel_for_any_shape_gives_the_bits_of_the_papers_own(weights, frames):
    assert same_bits(MPCNN(weights)(frames), [MPCNN(weights).feature_maps(frame)[-1] for frame in frames])


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"size": 128}, "give sides of 128, 42, 20, 6, 2"),
        ({"size": 20}, "give sides of 20, 6, 2, 0, 0"),
        ({"maps": (8,)}, "make 2 layers, but there are 4 filters"),
        ({"pools": (9, 2, 3, 2)}, "a pool must be a whole number from 1 to 4"),
        ({"size": 29, "maps": (64, 64, 64), "filters": (8, 8, 8, 8), "pools": (1, 1, 1, 1)}, "1 to 100,000"),
    ],
)
def test_a_shape_that_cannot_be_is_explained(sizes, message):
    with pytest.raises(InputError, match=message):
        Shape(**sizes)


def test_same_bits_for_any_batch_thread_count_and_instruction_set(weights, frames, on_each_isa):
    net, many = MPCNN(weights), np.tile(frames, (4, 1, 1))
    singly = [net(frame) for frame in frames]
    in_elevens = np.concatenate([net(frames[first : first + 11]) for first in range(0, 37, 11)])
    assert same_bits(singly, in_elevens, *on_each_isa(lambda: net(frames)))
    assert same_bits(np.tile(singly, (4, 1)), net(many, threads=1), net(many, threads=3))


def test_each_network_of_a_stack_gives_its_own_bits(rng, frames, on_each_isa):
    stack = rng.normal(0, 0.3, (7, 993))
    assert same_bits([MPCNN(weights)(frames[:3]) for weights in stack], *on_each_isa(lambda: MPCNN(stack)(frames[:3])))


@pytest.mark.parametrize("flat_rows", [1, 3, 4, 7, 10, 22, 32, 45, 63, 64])
def test_skipping_flat_rows_changes_no_bit(weights, frames, flat_rows):
    frames[:, :flat_rows] = frames[:, :1, :1]
    slow = _core.compress(Shape().native(), weights, frames, _core.Activation.tanh, 1, shortcuts=False)
    assert same_bits(slow, MPCNN(weights)(frames), [MPCNN(weights)(frame) for frame in frames])


@pytest.mark.parametrize("shape", [Shape(), *SHAPES], ids=lambda shape: str(shape.size))
@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_any_band_between_flat_rows_gives_the_bits_of_the_whole_frame(rng, on_each_isa, shape, activation):
    weights, size = rng.normal(0, 0.2, (2, shape.weights)).astype(np.float32), shape.size
    frames = rng.integers(0, 256, (24 if size > 64 else 150, size, size), np.uint8)
    for frame, (top, bottom) in zip(frames, np.sort(rng.integers(0, size + 1, (len(frames), 2))), strict=True):
        frame[:top], frame[bottom:] = rng.choice([0, 135, 255], 2)
    frames[:2], frames[1, size // 2 :] = 7, 9
    slow = _core.compress(shape.native(), weights, frames, getattr(_core.Activation, activation), 1, shortcuts=False)
    singly = [[MPCNN(each, activation, shape)(frame) for frame in frames] for each in weights]
    assert same_bits(slow, singly, *on_each_isa(lambda: MPCNN(weights, activation, shape)(frames)))


def test_views_and_read_only_arrays_equal_their_copies(weights, frames):
    frames.flags.writeable = False
    for view in frames[::2], frames[:, ::-1], frames.transpose(0, 2, 1), frames[3].T, frames[:0]:
        assert same_bits(MPCNN(weights)(view), MPCNN(np.repeat(weights, 2)[::2].astype(">f8"))(view.copy()))


def test_huge_weights_give_finite_features_and_denormals_are_left_on(weights, frames):
    assert np.isfinite(MPCNN(weights * 1e38)(frames)).all()
    MPCNN(weights)(frames[0])
    assert np.float32(1e-40) * np.float32(2) > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w, f: MPCNN(w[1:]), r"weights must have shape \(993,\) or \(N, 993\), not \(992,\)"),
        (lambda w, f: MPCNN(np.where(np.arange(993) == 5, np.nan, w)), r"weights\[5\] is NaN"),
        (lambda w, f: MPCNN(w.astype(float) * 1e300), "must be finite"),
        (lambda w, f: MPCNN(w * 1j), "real numbers"),
        (lambda w, f: MPCNN(w, "logistic"), "activation must be one of tanh, relu"),
        (lambda w, f: MPCNN(w)(f / 255), "dtype uint8"),
        (lambda w, f: MPCNN(w)(f[:, 1:]), r"not \(37, 63, 64\)"),
        (lambda w, f: MPCNN(w)([[1], [1, 2]]), "not a regular array"),
        (lambda w, f: MPCNN(w)(f, threads=0), "threads must be a whole number from 1"),
        (lambda w, f: MPCNN(w)(f, device="tpu"), "device must be one of"),
    ],
)
def test_bad_input_is_named(weights, frames, call, message):
    with pytest.raises(InputError, match=message):
        call(weights, frames)


def test_the_compressors_fitness_matches_the_oracle(rng):
    features = rng.normal(size=(5, 40, 3)).astype(np.float32)
    np.testing.assert_allclose(spread(features), [race_oracle.spread(one) for one in features], rtol=1e-5)
    assert spread(np.zeros((1, 40, 3), np.float32)) == 0


def test_saturation_is_rounded_down_for_every_pair_of_bytes():
    pair = np.indices((256, 256))
    high, low = pair.max(axis=0), pair.min(axis=0)
    assert (saturation(np.stack([*pair, low], axis=2).astype(np.uint8)) == 255 * (high - low) // high.clip(1)).all()


def test_a_cleaned_frame_is_sky_over_bright_or_dark(frames):
    seen = race.Design(cleans=True).perceive(frames)
    assert (seen[:, :32] == 135).all()
    assert (seen[:, 32:] == np.where(frames[:, 32:] > 76, 153, 2)).all()
