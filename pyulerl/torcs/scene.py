"""Our tracks as TORCS tracks: the description, the 3D model and the sky."""

import contextlib
import hashlib
import io
import math
import re
import struct
from pathlib import Path
from typing import Any

from pyulerl import _core
from pyulerl.torcs import params
from pyulerl.torcs.process import Sandbox, TorcsError, await_line, cache_folder
from pyulerl.tracks.layout import MIN_RADIUS_M, Word
from pyulerl.tracks.track import Track

NAME, CATEGORY = "track", "road"
_SKY = (64, 106, 128)
_PIECE_M, _COARSENESS = 4, (1, 8, 64)
# Beyond this the finer ones fail anyway, and may take minutes to do so.
_LONGEST_FINE_M = 40_000


def _segment(word: Word, coarseness: int) -> dict[str, Any]:
    """A curve's pieces stay as close to its arc as those of the tightest one are."""
    longest = math.inf if word.kind == "S" else math.sqrt(word.radius / MIN_RADIUS_M)
    pieces = {"profil steps length": _PIECE_M * min(coarseness, longest)} if coarseness > 1 else {}
    if word.kind == "S":
        return {"type": "str", "lg": word.size} | pieces
    return {
        "type": "lft" if word.kind == "L" else "rgt",
        "radius": word.radius,
        "arc": params.Degrees(word.size),
    } | pieces


def _description(track: Track, coarseness: int = 1) -> str:
    kerb, grass = _core.KERB_EDGE_M - _core.ROAD_EDGE_M, _core.BARRIER_M - _core.KERB_EDGE_M
    verge = {
        "Border": {"width": kerb, "height": 0.05, "style": "plan", "surface": "curb-5cm-r"},
        "Side": {"width": grass, "surface": "grass"},
        "Barrier": {"width": 0.1, "height": 1, "style": "curb", "surface": "barrier"},
    }
    # Without a track step, the model generator overruns a buffer.
    terrain = {
        "track step": 20 * coarseness,
        "border margin": 50,
        "border step": 30 * coarseness,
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
                "profil steps length": _PIECE_M,
                **{f"{side} {part}": values for side in ("Left", "Right") for part, values in verge.items()},
                "Track Segments": {
                    f"part {number}": _segment(word, coarseness) for number, word in enumerate(track.words)
                },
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
    model, cached = folder / f"{NAME}.ac", cache_folder() / "tracks" / f"{_digest(description.encode()).hex()}.model"
    if (content := _read_cached(cached)) is not None:
        model.write_bytes(content)
        return
    content = _generate(track, sandbox, model)
    model.with_suffix(".xml").write_text(description)  # the physics always has the fine pieces
    # The cache only saves time. An entry that is cut short fails its digest, and is made again.
    with contextlib.suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(_digest(content) + content)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _read_cached(file: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        entry, size = file.read_bytes(), len(_digest(b""))
        if _digest(entry[size:]) == entry[:size]:
            return entry[size:]
    return None


def _generate(track: Track, sandbox: Sandbox, model: Path) -> bytes:
    """The generator has room for 15,000 points of terrain, so a large track is drawn in longer pieces."""
    arguments = "-L", str(sandbox.torcs.lib), "-c", CATEGORY, "-n", NAME, "-a"
    for coarseness in _COARSENESS[-1:] if track.length > _LONGEST_FINE_M else _COARSENESS:
        model.with_suffix(".xml").write_text(_description(track, coarseness))
        try:
            await_line(sandbox.start("trackgen-bin", *arguments), None, seconds=600)
            break
        except TorcsError as error:
            if "MAX_NODES" not in str(error):
                raise
    else:
        raise TorcsError(f"TORCS cannot make the land around a track as large as {track.name:.60}")
    # It reports success also when its writes fail. Each object in a whole model says how many it holds.
    content = model.read_bytes() if model.exists() else b""
    held = sum(map(int, re.findall(rb"\nkids (\d+)", content)))
    if not content.endswith(b"\nkids 0\n") or content.count(b"\nOBJECT ") != held + 1:
        raise TorcsError(f"TORCS could not write the whole model of the track; is {sandbox.root.parent} full?")
    return content
