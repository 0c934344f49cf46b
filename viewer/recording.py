"""Pictures and films of a show, without a display. Frames stream to the encoder, so length costs no memory."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pygame
from pyulerl.viewer.player import REST_SECONDS, Player

from pyulerl import InputError

# The default size, and frames a second.
_FORMATS = {".mp4": ((1280, 720), 25), ".gif": ((800, 450), 10), ".png": ((1280, 720), 1)}


def write(player: Player, file: Path, size: tuple[int, int] | None) -> None:
    """An existing file is replaced only once the new one is whole."""
    suffix = file.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"--record needs a file that ends in {', '.join(_FORMATS)}, not {file}")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {file}: there is no folder {file.parent}")
    if not player.show.ready:
        raise InputError("the run has no champion to record yet; resume it first")
    (width, height), rate = size or _FORMATS[suffix][0], _FORMATS[suffix][1]
    # H.264 needs even sides.
    surface = pygame.Surface((width // 2 * 2, height // 2 * 2), depth=32, masks=(0xFF0000, 0xFF00, 0xFF, 0))
    length = player.show.seconds
    times = np.arange(0, length / player.speed + REST_SECONDS, 1 / rate) * player.speed

    def picture(seconds: float) -> pygame.Surface:
        player.seconds = seconds
        player.draw(surface, live=False)
        return surface

    def encode(moments: Iterable[float], *arguments: str | Path) -> None:
        source = (
            "-f",
            "rawvideo",
            "-pix_fmt",
            "bgr0",
            "-s",
            "{}x{}".format(*surface.get_size()),
            "-r",
            str(rate),
            "-i",
            "-",
        )
        _ffmpeg([*source, *arguments], (picture(seconds).get_buffer().raw for seconds in moments))

    with tempfile.TemporaryDirectory(dir=file.parent.absolute(), prefix=".pyulerl-") as folder:
        partial, palette = Path(folder, f"partial{suffix}"), Path(folder, "palette.png")
        if suffix == ".png":
            with partial.open("wb") as opened:
                pygame.image.save(picture(length), opened, "png")
        elif suffix == ".mp4":
            encode(
                times,
                "-c:v",
                "libx264",
                "-preset",
                "veryfast",
                "-pix_fmt",
                "yuv420p",
                "-movflags",
                "+faststart",
                partial,
            )
        else:
            encode(np.linspace(0, length, 12), "-vf", "palettegen=max_colors=128", "-update", "1", palette)
            encode(times, "-f", "png_pipe", "-i", palette, "-lavfi", "paletteuse=dither=none", partial)
        partial.replace(file)


def _ffmpeg(arguments: list[str | Path], frames: Iterable[bytes]) -> None:
    import imageio_ffmpeg

    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *arguments]
    with tempfile.TemporaryFile() as errors:
        with (
            contextlib.suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors) as encoder,
        ):
            assert encoder.stdin
            for frame in frames:
                encoder.stdin.write(frame)
        if encoder.wait():
            errors.seek(0)
            raise OSError(f"ffmpeg failed: {errors.read(300).decode(errors='replace')}")
