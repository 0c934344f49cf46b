"""Our tracks as TORCS tracks: the description, the 3D model and the sky."""

import contextlib
import hashlib
import io
import shutil
import struct
import tempfile
from pathlib import Path
from typing import Any

from pyulerl import _core
from pyulerl.torcs import params
from pyulerl.torcs.process import Sandbox, await_line, cache_folder
from pyulerl.tracks.layout import Word
from pyulerl.tracks.track import Track

NAME, CATEGORY = "track", "road"
_SKY = (64, 106, 128)


def _segment(word: Word) -> dict[str, Any]:
    if word.kind == "S":
        return {"type": "str", "lg": word.size}
    return {"type": "lft" if word.kind == "L" else "rgt", "radius": word.radius, "arc": params.Degrees(word.size)}


def _description(track: Track) -> str:
    kerb, grass = _core.KERB_EDGE_M - _core.ROAD_EDGE_M, _core.BARRIER_M - _core.KERB_EDGE_M
    verge = {
        "Border": {"width": kerb, "height": 0.05, "style": "plan", "surface": "curb-5cm-r"},
        "Side": {"width": grass, "surface": "grass"},
        "Barrier": {"width": 0.1, "height": 1, "style": "curb", "surface": "barrier"},
    }
    # Without a track step, the model generator overruns a buffer.
    terrain = {
        "track step": 20,
        "border margin": 50,
        "border step": 30,
        "border height": 15,
        "orientation": "clockwise",
    }
    return params.document(
        {
            "Surfaces": params.STOCK_SURFACES,
            "Header": {"name": NAME, "category": CATEGORY, "version": 4, "author": "pyulerl", "description": NAME},
            "Graphic": {"3d description": f"{NAME}.ac", "Terrain Generation": terrain},
            "Main Track": {
                "width": 2 * _core.ROAD_EDGE_M,
                "surface": "asphalt2-lines",
                "profil steps length": 4,
                **{f"{side} {part}": values for side in ("Left", "Right") for part, values in verge.items()},
                "Track Segments": {f"part {number}": _segment(word) for number, word in enumerate(track.words)},
            },
        }
    )


def _sky() -> bytes:
    from PIL import Image, PngImagePlugin

    # Without the gamma chunk, TORCS shows the sky at saturation 0.50 and not 0.53.
    chunks, content = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add(b"gAMA", struct.pack(">I", 45455))
    Image.new("RGB", (64, 64), _SKY).save(content, "PNG", pnginfo=chunks)
    return content.getvalue()


def install(track: Track, sandbox: Sandbox, *, visible: bool) -> None:
    """Puts the track into a sandbox. Only a `visible` one needs the model, which is cached."""
    description, folder = _description(track), sandbox.root / "tracks" / CATEGORY / NAME
    folder.mkdir(parents=True)
    (folder / f"{NAME}.xml").write_text(description)
    if not visible:
        return
    (folder / "background.png").write_bytes(_sky())
    model = folder / f"{NAME}.ac"
    cached = cache_folder() / "tracks" / f"{hashlib.sha256(description.encode()).hexdigest()}.ac"
    if cached.exists():
        shutil.copyfile(cached, model)
        return
    arguments = "-L", str(sandbox.torcs.lib), "-c", CATEGORY, "-n", NAME, "-a"
    await_line(sandbox.start("trackgen-bin", *arguments), None, seconds=600)
    with contextlib.suppress(OSError):  # the cache only saves time
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as staging:
            Path(shutil.copy(model, staging)).replace(cached)


def check_fits(track: Track) -> None:
    pass
