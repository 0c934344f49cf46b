"""Pictures and films of a view, without a display. Frames stream to the encoder, so length costs no memory."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pygame
from pyulerl.viewer.playback import REST_SECONDS, Playback

from pyulerl.base.errors import InputError
from pyulerl.runs.files import write_atomically

# The default size, and frames a second.
_FORMATS = {".mp4": ((1280, 720), 25), ".gif": ((800, 450), 10), ".png": ((1280, 720), 1)}
# Players guess the colours of a film that does not say, and guess differently by its size.
_H264 = (
    "-vf scale=out_color_matrix=bt709:out_range=tv -x264-params colormatrix=bt709:colorprim=bt709:transfer=bt709 "
    "-color_range tv -c:v libx264 -preset veryfast -pix_fmt yuv420p -movflags +faststart -f mp4"
)


def write(playback: Playback, file: Path, size: tuple[int, int] | None) -> None:
    """An existing file is replaced only once the new one is whole."""
    suffix = file.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"--record needs a file that ends in {', '.join(_FORMATS)}, not {file}")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {file}: there is no folder {file.parent}")
    if not playback.view.ready:
        raise InputError("the run has no champion to record yet; resume it first")
    (width, height), rate = size or _FORMATS[suffix][0], _FORMATS[suffix][1]
    # H.264 needs even sides.
    surface = pygame.Surface((width // 2 * 2, height // 2 * 2), depth=32, masks=(0xFF0000, 0xFF00, 0xFF, 0))
    length = playback.view.seconds
    times = np.arange(0, length / playback.speed + REST_SECONDS, 1 / rate) * playback.speed

    def picture(seconds: float) -> pygame.Surface:
        playback.seconds = seconds
        playback.draw(surface, live=False)
        return surface

    def encode(moments: Iterable[float], arguments: str) -> None:
        source = "-y -f rawvideo -pix_fmt bgr0 -s {}x{} -r {} -i - ".format(*surface.get_size(), rate)
        frames = (picture(seconds).get_buffer().raw for seconds in moments)
        _ffmpeg((source + arguments).split(), frames, [result.fileno(), palette.fileno()])

    # Files without names, so that nothing is left however this ends.
    with tempfile.TemporaryFile(dir=file.parent) as result, tempfile.TemporaryFile() as palette:
        to_result, to_palette = (f"/dev/fd/{each.fileno()}" for each in (result, palette))
        if suffix == ".png":
            pygame.image.save(picture(length), result, "png")
        elif suffix == ".mp4":
            encode(times, f"{_H264} {to_result}")
        else:
            encode(np.linspace(0, length, 12), f"-vf palettegen=max_colors=128 -c:v png -f image2pipe {to_palette}")
            encode(times, f"-f png_pipe -i {to_palette} -lavfi paletteuse=dither=none -f gif {to_result}")
        result.seek(0)
        write_atomically(file, result.read())


def _ffmpeg(arguments: list[str], frames: Iterable[bytes], files: list[int]) -> None:
    import imageio_ffmpeg

    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *arguments]
    with tempfile.TemporaryFile() as errors:
        with (
            contextlib.suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors, pass_fds=files) as encoder,
        ):
            assert encoder.stdin
            for frame in frames:
                encoder.stdin.write(frame)
        if encoder.wait():
            errors.seek(0)
            raise OSError(f"ffmpeg failed: {errors.read(300).decode(errors='replace')}")
