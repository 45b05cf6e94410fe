"""What a game provides so that its moves get values."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Row = NDArray[np.int8]  # One `"cards"` observation, or one mask.
MAX_LINES = 4


@dataclass(frozen=True)
class Line:
    """Actions to play one after another, as far as the next new card or the end of the game.

    Attributes:
        actions: the env's actions.
        value: the value of the position that they lead to, before the new card shows.
    """

    actions: list[int]
    value: float


class Scale(NamedTuple):
    """What a game's values mean, and how a review groups and grades them.

    Attributes:
        measure: `"win"` if a value is the chance of a win; `"score"`, the expected final score.
        stages: the names of the parts of a game, in order.
        mistake: the least loss that counts as a mistake.
        review_effort: the effort of a review, unless it is given one.
    """

    measure: Literal["win", "score"]
    stages: tuple[str, ...]
    mistake: float
    review_effort: float


class Pile(NamedTuple):
    """Cards on a review's page. Lengths are in card widths, from the top left; a card is 1.4 tall.

    Attributes:
        x: where its left edge is.
        y: where its top is.
        cards: their codes, covered card first. `None` if it is only a label, with no place for any.
        label: a word or two, above it.
        height: the room in which its cards fan out downwards; 0 to show only the last.
    """

    x: float
    y: float
    cards: tuple[int, ...] | None
    label: str = ""
    height: float = 0


class Analyst(Protocol):
    """Values positions from what a player sees. It is made as `Class(env_id, effort=...)`.

    Each answer depends on the arguments alone. The caller has checked that an observation is
    possible, and that its mask has at least one action and none that is illegal.
    """

    scale: ClassVar[Scale]

    def analyse(self, observation: Row, mask: Row) -> tuple[NDArray[np.float64], list[Line]]:
        """The value of each action, NaN where the mask forbids it; and the `lines`."""

    def lines(self, observation: Row, mask: Row) -> list[Line]:
        """Up to `MAX_LINES`, best first. The first has the highest value of any action."""

    def best_line(self, observation: Row, mask: Row) -> Line:
        """The first of them. Asked afresh after each action, it never goes in a circle."""

    def advise(self, observation: Row, mask: Row) -> Line:
        """The line for a person: the best, unless another is likelier to win."""

    def judge(self, observation: Row, mask: Row, action: int) -> tuple[float, float] | None:
        """The values of the position and of a legal action; `None` if that can be taken back."""

    def luck(self, before: Row, action: int, after: Row) -> float | None:
        """The value with the cards that an action showed, less the mean over all that it might.

        One function must value both, so that the mean luck is 0. `None` if no card showed.
        """

    def estimate(self, observations: Row) -> NDArray[np.float64]:
        """Quick values of a batch of openings, for the luck of a game's first cards."""

    def stage(self, observation: Row) -> int:
        """The position's place in `scale.stages`."""

    def piles(self, observation: Row) -> list[Pile]:
        """How a review's page draws the position. Every position has the same places."""
