"""From Poker Slide's `"cards"` observations to rows for the network: lines and plays."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.baselines.bits import EVERY_CARD, bit
from solitaire_agents.games.poker_slide.policy.lines import LineRow, Outside, write_line
from solitaire_envs.cards import FIRST_CARD, NO_CARD
from solitaire_envs.compiled import Record, entry, field, kernel
from solitaire_envs.game import POSSIBLE, Array, Fault, refuse_fault
from solitaire_envs.poker_slide import CARDS
from solitaire_envs.poker_slide.actions import (
    ACTIONS,
    ARROWS,
    FROM_STOCK,
    RESERVES,
    TO_RESERVE,
    push_action,
)
from solitaire_envs.poker_slide.observation import FAULTS, read_table
from solitaire_envs.poker_slide.rules import (
    ARROW_LINES,
    CELLS,
    FULL,
    LINES,
    UNUSED,
    Table,
    line_of,
    push,
)

Rows = NDArray[np.void]

CHANGED_LINES = ARROW_LINES.astype(np.int64)
CHANGED = CHANGED_LINES.shape[1]


class Play(Record):
    place: int = field(np.int64)  # In `masks.flat`.
    gain: float = field(np.float32)  # In points.
    # What it leaves: turns, reserves of each kind, and the numbers of its ten lines' rows.
    turns_left: int = field(np.int64)
    unused: int = field(np.int64)
    full: int = field(np.int64)
    lines: Array = field(np.int32, LINES)


class Work(Record):
    outside: Outside = field(Outside)
    lines_written: int = field(np.int64)
    plays_written: int = field(np.int64)
    now: Array = field(np.int32, LINES)  # The numbers of the lines' rows before any play.
    table: Table = field(Table)
    after: Array = field(np.int8, CELLS)  # The grid after the play in hand.


@kernel
def sort_out(table: Table, outside: Outside) -> None:
    """The cards outside the grid, as sets."""
    held, unseen, discarded = bit(table.in_hand), 0, 0
    for reserve in range(RESERVES):
        held |= bit(table.reserves[reserve])
    for index in range(len(table.unseen)):
        unseen |= bit(index + FIRST_CARD) * table.unseen[index]
        discarded |= bit(index + FIRST_CARD) * table.discarded[index]
    outside.held, outside.discarded = held & EVERY_CARD, discarded
    outside.outs = unseen | outside.held


@kernel
def add_line(lines: Rows, grid: NDArray[np.int8], line: int, work: Work) -> int:
    write_line(lines[work.lines_written], line_of(grid, line), line, work.outside)
    work.lines_written += 1
    return work.lines_written - 1


@kernel
def add_grid(lines: Rows, work: Work) -> None:
    for line in range(LINES):
        work.now[line] = add_line(lines, work.table.grid, line, work)


@kernel
def add_play(plays: Rows, place: int, source: int, table: Table, work: Work) -> Play:
    """A play from `source` that, so far, changes no line."""
    play = plays[work.plays_written]
    work.plays_written += 1
    play.place, play.gain = place, 0
    play.turns_left = table.turns_left - (source == FROM_STOCK)
    play.unused, play.full = 0, 0 if source == FROM_STOCK else -1
    for reserve in range(RESERVES):
        play.unused += table.reserve_states[reserve] == UNUSED
        play.full += table.reserve_states[reserve] == FULL
    for line in range(LINES):
        play.lines[line] = work.now[line]
    return play


@kernel
def change_lines(play: Play, arrow: int, card: int, lines: Rows, work: Work) -> None:
    for cell in range(CELLS):
        work.after[cell] = work.table.grid[cell]
    push(work.after, arrow, card)
    for changed in range(CHANGED):
        line = CHANGED_LINES[arrow, changed]
        row = add_line(lines, work.after, line, work)
        play.gain += lines[row].points - lines[work.now[line]].points
        play.lines[line] = row


@kernel
def write_game(
    table: Table, mask: NDArray[np.bool_], first: int, lines: Rows, plays: Rows, work: Work
) -> None:
    sort_out(table, work.outside)
    outs, held = work.outside.outs, work.outside.held
    for source in range(1 + RESERVES):
        card = table.in_hand if source == FROM_STOCK else table.reserves[source - 1]
        if card == NO_CARD:
            continue
        work.outside.outs, work.outside.held = outs & ~bit(card), held & ~bit(card)
        add_grid(lines, work)
        for arrow in range(ARROWS):
            action = push_action(source, arrow)
            if mask[action]:
                play = add_play(plays, first + action, source, table, work)
                change_lines(play, arrow, card, lines, work)
    if mask[TO_RESERVE] and table.reserve_states[RESERVES - 1] == UNUSED:
        work.outside.outs, work.outside.held = outs, held
        add_grid(lines, work)
        play = add_play(plays, first + TO_RESERVE, FROM_STOCK, table, work)
        play.unused -= 1
        play.full += 1


@entry
def write_rows(
    observations: Rows, masks: NDArray[np.bool_], lines: Rows, plays: Rows, works: Rows
) -> tuple[int, Fault]:
    """Stops at the first impossible observation, and returns it with its fault."""
    work = works[0]
    for game in range(len(observations)):
        if observations[game].turns_left > 0:
            fault = read_table(observations[game], work.table)
            if fault[0] != POSSIBLE:
                return game, fault
            write_game(work.table, masks[game], game * ACTIONS, lines, plays, work)
    return 0, (POSSIBLE, 0)


def describe(observations: NDArray[np.int8], masks: NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """Rows for every line that a play can leave, and the plays, which point at those rows."""
    seen = CARDS.records(observations)
    max_plays = np.count_nonzero(masks)
    lines = np.empty((2 + RESERVES) * LINES * len(seen) + CHANGED * max_plays, LineRow.dtype)
    plays, work = np.empty(max_plays, Play.dtype), np.zeros(1, Work.dtype)
    game, fault = write_rows(seen, masks, lines, plays, work)
    refuse_fault(FAULTS, fault, game, len(seen))
    return lines[: work["lines_written"][0]], plays[: work["plays_written"][0]]
