"""Whatever array reaches a batch call, the result is its plain copy's, or one line that refuses it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyulerl import MPCNN, InputError, race, river
from pyulerl.evolution import CMAES
from tests.conftest import same_bits

COMPRESSOR = np.random.default_rng(0).normal(0, 0.3, 993)
# Each call, and the shape of one of its items.
CALLS = {
    "MPCNN's frames": (MPCNN(COMPRESSOR), (64, 64)),
    "MPCNN's weights": (lambda weights: MPCNN(weights)(np.eye(64, dtype=np.uint8)), (993,)),
    "render": (lambda places: race.render("training", places), (3,)),
    "simulate": (race.simulate, (2,)),
    "race.evaluate": (lambda controllers: race.evaluate(COMPRESSOR, controllers, seconds=1), (33,)),
    "landscape": (river.landscape, (20, 20)),
    "landscape's filters": (lambda filters: river.landscape(np.eye(20), filters), (9,)),
    "river.evaluate": (river.evaluate, (53,)),
    "an optimiser's mean": (lambda mean: CMAES(4, mean=mean, seed=0).ask(), (4,)),
}


def unaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


DISGUISES = [
    np.asfortranarray,
    unaligned,
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: np.stack([array, array], axis=-1)[..., 0],
    lambda array: np.broadcast_to(array, array.shape),
    lambda array: array.astype(array.dtype.newbyteorder()),
]


@st.composite
def arrays(draw, item):
    shape = draw(
        st.sampled_from([item, item, (3, *item), (3, *item), (0, *item), (2, 2, *item), (*item[:-1], 7), (1,)])
    )
    dtype = draw(st.sampled_from(["u1", "u1", "f4", "f4", "f8", "f2", "i8", "?", "c8"]))
    values = (
        np.random.default_rng(draw(st.integers(0, 99))).uniform(0, draw(st.sampled_from([1, 15])), shape).astype(dtype)
    )
    if values.size and dtype in ("f4", "f8"):
        values.flat[-1] = draw(st.sampled_from([0, 0, 0, np.nan, -np.inf, 3e38, 1e-42]))
    return values


def is_ordinary(array, call, item):
    """What no call may refuse: one item of small numbers, in bytes where it is a frame."""
    kinds = ["u1"] if isinstance(call, MPCNN) else ["u1", "f2", "f4", "f8", "i8"]
    return array.shape == item and array.dtype in kinds and bool((abs(array) <= 15).all())


@pytest.mark.parametrize(("call", "item"), CALLS.values(), ids=CALLS)
@given(data=st.data())
def test_any_array(call, item, data):
    assert np.size(call(np.ones(item, np.uint8)))
    plain = data.draw(arrays(item))
    before, disguised = plain.tobytes(), data.draw(st.sampled_from(DISGUISES))(plain)
    try:
        expected = call(plain)
    except InputError as error:
        assert "\n" not in str(error) and not is_ordinary(plain, call, item)
        with pytest.raises(InputError):
            call(disguised)
    else:
        assert same_bits(call(disguised), expected) and plain.tobytes() == before
