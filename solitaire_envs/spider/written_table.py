"""A Spider table as a file gives it: in the user's suits, and not yet checked."""

from typing import NamedTuple

from solitaire_envs.formats.position_lines import Card


class Pile(NamedTuple):
    cards: list[Card]
    line: int


class WrittenTable(NamedTuple):
    columns: list[Pile]  # Each from its covered card.
    stock: Pile  # In dealing order.
    stock_is_listed: bool
    foundations: list[Card]  # The ace of each.
    counts_from: int = 0  # The number that the file gives its first column.
    assumptions: tuple[str, ...] = ()

    def cards(self) -> list[Card]:
        piles = [*self.columns, self.stock]
        return [card for pile in piles for card in pile.cards] + self.foundations
