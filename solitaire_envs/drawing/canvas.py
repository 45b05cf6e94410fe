"""The picture that a game draws on."""

from PIL import Image

from solitaire_envs.drawing import sprites
from solitaire_envs.drawing.words import CARD_IN_WORDS

# Multiples of 16, which video encoders take without rescaling.
WIDTH, HEIGHT = 960, 720
MARGIN = 24


class Canvas:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH, HEIGHT), sprites.PAPER)

    def put(self, sprite: Image.Image, left: int, top: int) -> None:
        self.image.paste(sprite, (left, top), sprite)

    def centre(self, sprite: Image.Image, x: int, y: int) -> None:
        self.put(sprite, x - sprite.width // 2, y - sprite.height // 2)

    def write(
        self, words: str, x: int, baseline: int, size: int, ink: str = sprites.INK, align: str = "l"
    ) -> int:
        """Write words whose left, middle or right (`"l"`, `"m"`, `"r"`) is at `x`: their width."""
        sprite = sprites.lettering(words, size, ink)
        self.put(sprite, x - sprite.width * "lmr".index(align) // 2, baseline - size)
        return sprite.width - 1

    def write_sentence(self, words: str, x: int, baseline: int, size: int) -> None:
        """Write words with cards among them."""
        for part in CARD_IN_WORDS.split(words.replace("–", "-")):
            if CARD_IN_WORDS.fullmatch(part):
                ink = sprites.ink_of(part)
                x += self.write(part[:-1], x, baseline, size, ink) + 1
                suit = sprites.symbol(part[-1], size * 3 // 4, ink)
                self.put(suit, x, baseline - suit.height)
                x += suit.width + 1
            else:
                x += self.write(part, x, baseline, size, sprites.FAINT)
