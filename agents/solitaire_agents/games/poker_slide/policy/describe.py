"""From Poker Slide's `"cards"` observations to rows for the network: lines and plays."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.bits import EVERY_CARD, bit
from solitaire_agents.games.poker_slide.policy.lines import LINE_ROW, OUTSIDE, write_line
from solitaire_envs.cards import FIRST_CARD, LAST_CARD, NO_CARD
from solitaire_envs.compiled import entry, kernel
from solitaire_envs.core.intrinsics import count_bits
from solitaire_envs.errors import InputError
from solitaire_envs.game import Record
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import (
    ACTIONS,
    ARROWS,
    FROM_STOCK,
    RESERVES,
    SIZE,
    TO_RESERVE,
    push_action,
)
from solitaire_envs.poker_slide.rules import ARROW_LINES, CELLS, FULL, LINES, UNUSED, line_of, push

Rows = NDArray[np.void]

CHANGED_LINES = ARROW_LINES.astype(np.int64)
CHANGED = CHANGED_LINES.shape[1]

# A play's place in `masks.flat`, the points it gains, what it leaves, and its ten lines' rows.
PLAY = np.dtype(
    [
        ("place", np.int64),
        ("gain", np.float32),
        ("turns_left", np.int64),
        ("unused", np.int64),
        ("full", np.int64),
        ("lines", np.int32, (LINES,)),
    ],
    align=True,
)
WORK = np.dtype(
    [
        ("outside", OUTSIDE),
        ("lines_written", np.int64),
        ("plays_written", np.int64),
        ("now", np.int32, (LINES,)),
        ("grid", np.int8, (CELLS,)),
        ("after", np.int8, (CELLS,)),
    ]
)


@kernel
def read_cards(seen: Record, work: Record) -> None:
    in_grid = discarded = 0
    held = bit(seen.hand)
    for cell in range(CELLS):
        work.grid[cell] = seen.grid[cell // SIZE, cell % SIZE]
        in_grid |= bit(work.grid[cell])
    for card in range(LAST_CARD + 1 - FIRST_CARD):
        discarded |= bit(card + FIRST_CARD) * seen.discarded[card >> 2, card & 3]
    for reserve in range(RESERVES):
        held |= bit(seen.reserves[reserve])
    outside = work.outside
    outside.outs = EVERY_CARD & ~(in_grid | discarded)
    outside.held, outside.discarded = held & EVERY_CARD, discarded


@kernel
def is_possible(seen: Record) -> bool:
    """Whether the cards all differ, as the rating of a hand relies on, and fit the reserves."""
    cards, count = bit(seen.hand), CELLS + 1
    for cell in range(CELLS):
        cards |= bit(seen.grid[cell // SIZE, cell % SIZE])
    for reserve in range(RESERVES):
        if (seen.reserves[reserve] != NO_CARD) != (seen.reserve_state[reserve] == FULL):
            return False
        cards |= bit(seen.reserves[reserve])
        count += seen.reserves[reserve] != NO_CARD
    return count_bits(cards & EVERY_CARD) == count


@kernel
def add_line(lines: Rows, grid: NDArray[np.int8], line: int, work: Record) -> int:
    write_line(lines[work.lines_written], line_of(grid, line), line, work.outside)
    work.lines_written += 1
    return work.lines_written - 1


@kernel
def add_grid(lines: Rows, work: Record) -> None:
    for line in range(LINES):
        work.now[line] = add_line(lines, work.grid, line, work)


@kernel
def add_play(plays: Rows, place: int, source: int, seen: Record, work: Record) -> Record:
    """A play from `source` that, so far, changes no line."""
    play = plays[work.plays_written]
    work.plays_written += 1
    play.place, play.gain = place, 0
    play.turns_left = seen.turns_left - (source == FROM_STOCK)
    play.unused, play.full = 0, 0 if source == FROM_STOCK else -1
    for reserve in range(RESERVES):
        play.unused += seen.reserve_state[reserve] == UNUSED
        play.full += seen.reserve_state[reserve] == FULL
    for line in range(LINES):
        play.lines[line] = work.now[line]
    return play


@kernel
def change_lines(play: Record, arrow: int, card: int, lines: Rows, work: Record) -> None:
    for cell in range(CELLS):
        work.after[cell] = work.grid[cell]
    push(work.after, arrow, card)
    for changed in range(CHANGED):
        line = CHANGED_LINES[arrow, changed]
        row = add_line(lines, work.after, line, work)
        play.gain += lines[row].points - lines[work.now[line]].points
        play.lines[line] = row


@kernel
def write_game(
    seen: Record, mask: NDArray[np.bool_], first: int, lines: Rows, plays: Rows, work: Record
) -> None:
    read_cards(seen, work)
    outs, held = work.outside.outs, work.outside.held
    for source in range(1 + RESERVES):
        card = seen.hand if source == FROM_STOCK else seen.reserves[source - 1]
        if card == NO_CARD:
            continue
        work.outside.outs, work.outside.held = outs & ~bit(card), held & ~bit(card)
        add_grid(lines, work)
        for arrow in range(ARROWS):
            action = push_action(source, arrow)
            if mask[action]:
                play = add_play(plays, first + action, source, seen, work)
                change_lines(play, arrow, card, lines, work)
    if mask[TO_RESERVE] and seen.reserve_state[RESERVES - 1] == UNUSED:
        work.outside.outs, work.outside.held = outs, held
        add_grid(lines, work)
        play = add_play(plays, first + TO_RESERVE, FROM_STOCK, seen, work)
        play.unused -= 1
        play.full += 1


@entry
def write_rows(
    observations: Rows, masks: NDArray[np.bool_], lines: Rows, plays: Rows, works: Rows
) -> bool:
    for game in range(len(observations)):
        seen = observations[game]
        if seen.turns_left > 0:
            if not is_possible(seen):
                return False
            write_game(seen, masks[game], game * ACTIONS, lines, plays, works[0])
    return True


def describe(observations: NDArray[np.int8], masks: NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """Rows for every line that a play can leave, and the plays, which point at those rows."""
    seen = CARDS.records(observations)
    most = np.count_nonzero(masks)
    lines = np.empty((2 + RESERVES) * LINES * len(seen) + CHANGED * most, LINE_ROW)
    plays, work = np.empty(most, PLAY), np.zeros(1, WORK)
    if not write_rows(seen, masks, lines, plays, work):
        raise InputError("an observation is of no real game: a card is missing or shows twice")
    return lines[: work["lines_written"][0]], plays[: work["plays_written"][0]]
