"""An animated GIF, from blocks that Pillow encodes a frame at a time.

`Image.save(save_all=True)` holds every frame until the end, which takes a gigabyte for a Spider
game of 1,000 moves.
"""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from solitaire_agents.storage.atomic import write_whole

MIN_FRAME_SECONDS = 0.02  # Browsers slow down anything quicker.
LAST_FRAME_SECONDS = 3.0
KEEP_LAST_FRAME = 1  # The GIF disposal method under which a frame need only hold what changed.
TRAILER = b";"


def write_gif(path: Path, frames: Iterable[Image.Image], delay: float) -> None:
    """Write frames `delay` seconds apart, in a loop. A failure leaves the file as it was."""
    write_whole(path, _blocks(frames, max(delay, MIN_FRAME_SECONDS)))


def _blocks(frames: Iterable[Image.Image], delay: float) -> Iterator[bytes]:
    shown = None
    for frame, following in itertools.pairwise(itertools.chain(frames, [None])):
        assert frame is not None
        if shown is None:
            yield from GifImagePlugin.getheader(frame.quantize(), info={"loop": 0})[0]
            changed = (0, 0, *frame.size)
        else:
            changed = ImageChops.difference(shown, frame).getbbox() or (0, 0, 1, 1)
        yield from GifImagePlugin.getdata(
            frame.crop(changed).quantize(),
            changed[:2],
            duration=1000 * (max(delay, LAST_FRAME_SECONDS) if following is None else delay),
            disposal=KEEP_LAST_FRAME,
            include_color_table=True,
        )
        shown = frame
    yield TRAILER
