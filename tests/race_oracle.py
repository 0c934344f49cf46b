"""The race's networks, camera and score in plain NumPy and double precision. It shares no code with the package."""

import numpy as np

LAYERS = ((10, 2, 3), (10, 2, 2), (10, 2, 3), (3, 2, 2))  # maps, filter, pool


def feature_maps(weights, frame, activation="tanh", layers=LAYERS):
    """As the paper has it: convolve, squash, then pool."""
    x, weights, planes = frame[None] / 255, np.asarray(weights, float), []
    for depth, (maps, side, pool) in enumerate(layers, 1):
        taps = len(x) * side * side
        filters, biases, weights = np.split(weights, [taps * maps, (taps + 1) * maps])
        windows = np.lib.stride_tricks.sliding_window_view(x, (side, side), axis=(1, 2))
        x = np.einsum("oirc,iyxrc->oyx", filters.reshape(maps, -1, side, side), windows) + biases[:, None, None]
        x = np.tanh(x) if activation == "tanh" else x if depth == len(layers) else np.maximum(x, 0)
        size = x.shape[1] // pool
        x = x[:, : size * pool, : size * pool].reshape(maps, size, pool, size, pool).max(axis=(2, 4))
        planes.append(x)
    return planes


def features(weights, frame, activation="tanh"):
    return feature_maps(weights, frame, activation)[-1].ravel()


def spread(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    distances = [np.linalg.norm(a - b) for i, a in enumerate(unit) for b in unit[:i]]
    return min(distances) + np.mean(distances)


def outputs(compressor, genome, frames, design):
    """The driver's three outputs after each frame."""
    n, layers = (
        design.hidden,
        [(maps, *rest) for maps, (_, *rest) in zip((*design.maps, design.features), LAYERS, strict=True)],
    )
    parts = np.split(np.append(genome, np.zeros(n + 5)), np.cumsum([n * design.features, n * n, n, 3 * n, 3, 4, n, 1]))
    inputs, recurrent, biases, weights, output_biases, rates, to_hidden, (to_pedal,), _ = parts
    hidden, speed, found = np.zeros((2, n)), 0.0, []
    for frame in frames:
        if design.cleans:
            frame = np.vstack([np.full((32, 64), 135), np.where(frame[32:] > 76, 153, 2)])
        felt, both = (speed / 10 - 2.5) * (1 + design.knows_engine), []
        for side, view in enumerate((frame, frame[:, ::-1])):
            x = feature_maps(compressor, view, design.activation, layers)[-1].ravel()
            x = x if design.raw_features else x / np.linalg.norm(x)
            sums = inputs.reshape(n, -1) @ x + recurrent.reshape(n, n) @ hidden[side] + biases + to_hidden * felt
            hidden[side] = np.tanh(sums)
            both.append(np.tanh(weights.reshape(3, n) @ hidden[side] + output_biases + (0, 0, to_pedal * felt)))
        o = (both[0] + both[1] * (-1, -1, 1)) / 2 if design.symmetric else both[0]
        steer, throttle, brake = (o[0] + o[1]) / 2, max(o[2], 0), min(o[2], 0)
        if design.knows_engine:
            k, thrust = 1 + 0.3 * np.tanh(0.3 * rates), min(0.58 + 0.18 * speed, 43.6 / max(speed, 1))
            speed += k @ (
                thrust * (1.27 * throttle - 0.27),
                11 * brake,
                -5.6e-5 * speed**2,
                -4.5e-3 * (steer * speed) ** 2,
            )
        else:
            k = 1 + 0.8 * np.tanh(0.3 * rates)
            speed += k @ (2 * throttle, 6 * brake, -0.015 * speed, -0.03 * speed * abs(steer))
        speed = max(speed, 0)
        found.append(o)
    return np.array(found)


def score(distance, damage, top_speed_kmh, outputs):
    roughness = np.mean(np.diff(outputs, axis=0, prepend=0) ** 2)
    return distance - 3 * damage / 1000 + top_speed_kmh / 5 - 100 * roughness


def pieces(layout):
    """Each word's start as x + iy, its direction there, its curvature and its length."""
    point, heading = 0j, 1 + 0j
    for word in layout.split():
        size, _, radius = word[1:].partition("@")
        curvature = {"S": 0, "L": 1, "R": -1}[word[0]] / float(radius or 25)
        length = np.radians(float(size)) / abs(curvature) if curvature else float(size)
        yield point, heading, curvature, length
        point, heading = advance(point, heading, curvature, length)


def advance(point, heading, curvature, length):
    turned = heading * np.exp(1j * curvature * length)
    return point + ((turned - heading) / (1j * curvature) if curvature else heading * length), turned


def pose(layout, place):
    along, left, turn = place
    along %= sum(piece[3] for piece in pieces(layout))
    for point, heading, curvature, length in pieces(layout):
        if along <= length:
            point, heading = advance(point, heading, curvature, along)
            return point + 1j * heading * left, heading * np.exp(1j * turn)
        along -= length


def distance_to_axis(layout, points):
    nearest = np.inf
    for start, heading, curvature, length in pieces(layout):
        local = (points - start) / heading
        along = (
            np.angle(1 + 1j * curvature * local) * np.sign(curvature) % (2 * np.pi) / abs(curvature)
            if curvature
            else local.real
        )
        nearest = np.minimum(nearest, abs(local - advance(0, 1, curvature, along.clip(0, length))[0]))
    return nearest


def frame(layout, place, pitch=0.00576, roll=0.0):
    """Colours each pixel's point on the ground, and marches along each column to find the barrier."""
    point, heading = pose(layout, place)
    eye, slopes = point + 0.803 * heading, (np.arange(64) - 31.5) * np.tan(np.radians(33.75)) / 32
    rays = heading * (1 - 1j * slopes)
    ahead = 1.041 / np.maximum(slopes[32:, None] + pitch + roll * slopes, 0.008)
    aside = distance_to_axis(layout, eye + ahead * rays)
    march = np.arange(0, 131, 0.1)[:, None]
    barrier = np.where(distance_to_axis(layout, eye + march * rays) > 19.5, march, np.inf).min(axis=0)
    ground = np.select([(ahead > barrier) | (aside > 19.5), aside < 5, aside < 5.5], [1, 2, 132], 153)
    return np.vstack([np.full((32, 64), 135), ground]).astype(np.uint8)


def ranges(layout, place):
    """Marches along each of SCR's 19 rays, from left to right, until it leaves the road."""
    point, heading = pose(layout, place)
    march = np.arange(0, 200, 0.02)[:, None]
    rays = heading * np.exp(1j * np.radians(np.arange(90, -91, -10)))
    return np.where(distance_to_axis(layout, point + march * rays) > 5, march, 200).min(axis=0)
