"""A stand-in SCR server on loopback, for the dialects of the forks and for faults that real TORCS does not show."""

import re
import socket
import threading

import numpy as np

RGB = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
HIGH, LOW = RGB.max(axis=2).astype(int), RGB.min(axis=2).astype(int)
SATURATION = (255 * (HIGH - LOW) // HIGH.clip(1)).astype(np.uint8)


def ascii_image(pixels):
    return ("(img " + " ".join(map(str, pixels[::-1].ravel())) + ")").encode()


IMAGES = {
    "none": b"",
    "saturation": ascii_image(SATURATION),
    "rgb": ascii_image(RGB),
    "small": ascii_image(SATURATION[:32]),
}


class StandIn(threading.Thread):
    """The car goes 10 m/s whatever it is told, from 25 m before the line, and a lap takes 7 s.

    `send` takes a message and the one before it, and gives the datagrams to send in its place.
    """

    def __init__(self, image="saturation", tick=0.2, countdown=0, wait=None, send=lambda new, old: [new]):
        super().__init__(daemon=True)
        self.image, self.tick, self.countdown, self.wait, self.send = IMAGES[image], tick, countdown, wait, send
        self.actions, self.restarts, self.stopped = [], 0, False
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.socket.getsockname()[1]}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stopped = True
        self.join()
        self.socket.close()

    def sensors(self, ticks):
        seconds = round(ticks * self.tick - self.countdown, 6)
        laps = max(seconds, 0) // 7
        text = (
            f"(angle 0)(curLapTime {seconds - 7 * laps:g})(damage 5)(distRaced {10 * max(seconds, 0) - 25:g})(gear 1)"
        )
        text += f"(lastLapTime {7 * bool(laps)})(speedX 36)(speedZ 2.50556e-05)(track 1 2 3)(trackPos -0.5)(novel 7)"
        return text.encode() + self.image + b"\0"

    def run(self):
        client, ticks = None, 0
        self.socket.settimeout(self.wait or 0.05)
        while not self.stopped:
            try:
                data, sender = self.socket.recvfrom(65536)
            except TimeoutError:
                data, sender = b"", client
                if not self.wait:
                    continue
            if data.startswith(b"SCR"):
                client, ticks = sender, -1
                for _ in range(2):
                    self.socket.sendto(b"***identified***\0", client)
            elif b"(meta 1)" in data:
                client, self.restarts = None, self.restarts + 1
            elif data:
                self.actions.append(
                    {name.decode(): float(value) for name, value in re.findall(rb"\((\w+) (\S+?)\)", data)}
                )
            if client:
                ticks += 1
                for datagram in self.send(self.sensors(ticks), self.sensors(max(ticks - 1, 0))):
                    self.socket.sendto(datagram, client)
