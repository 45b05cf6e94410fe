"""Spider's typed moves."""

import re
from functools import partial

import numpy as np

from solitaire_envs.compiled import entry
from solitaire_envs.drawing.words import LABELS, plural, run_in_words
from solitaire_envs.game import Array, Fault, refuse_fault
from solitaire_envs.notation import Notation, RefusedError
from solitaire_envs.spider.actions import (
    COLUMNS,
    DEAL,
    FIRST_SPLIT,
    RESIGN,
    move_action,
    split_action,
)
from solitaire_envs.spider.column import Column, cards_that_fit
from solitaire_envs.spider.instructions import instructions
from solitaire_envs.spider.observation import CARDS, FAULTS, read_layout
from solitaire_envs.spider.position_text import position_format
from solitaire_envs.spider.rules import Table, can_split, leftmost_empty, move_for

HELP = """\
Build runs from king down to ace in one suit; eight of them win. A run of one
suit moves onto a card one rank higher, of any suit, or into an empty column.

  3 7      move from column 3 to column 7 (37 will do)
  3 7 2    move only two cards of the run, into the empty column 7
  d        deal a card to every column
  resign   give up, once the stock is gone"""

# Only a bare pair of digits may go without its space: "10 1" must not pass for "1 0 1".
_MOVE = re.compile(r"([0-9]{1,3}) ([0-9]{1,3})(?: ([0-9]{1,3}))?")
_PAIR = re.compile(r"([0-9])([0-9])()")


def read(typed: str, observation: Array, mask: Array, counts_from: int) -> list[int] | None:
    table = _table(observation)
    if typed in ("d", "deal"):
        if not mask[DEAL]:
            gap = leftmost_empty(table) + counts_from
            empty = f"Column {gap} is empty; fill every column before a deal."
            raise RefusedError(empty if table.deals_left else "The stock is gone.")
        return [DEAL]
    if typed == "resign":
        if not mask[RESIGN]:
            raise RefusedError("You can resign once the stock is gone.")
        return [RESIGN]
    move = _MOVE.fullmatch(typed) or _PAIR.fullmatch(typed)
    if move is None:
        return None
    source, target = _column(move[1], counts_from), _column(move[2], counts_from)
    _check_fit(table, source, target, counts_from)
    actions = [move_action(source, target)]
    if move[3]:
        actions = _counted_move(table, source, target, int(move[3]), counts_from)
    if not mask[actions[0]]:
        raise RefusedError("With no_repeats, that move is ruled out until a new card shows.")
    return actions


def spell(action: int, observation: Array, counts_from: int) -> tuple[str, str]:
    if action >= DEAL:
        return ("d", "deal") if action == DEAL else ("resign", "give up")
    table = _table(observation)
    source, target, count = move_for(table, action)
    if action < FIRST_SPLIT:
        _check_fit(table, source, target, counts_from)
    elif not can_split(table, source, count):
        raise RefusedError("A split needs an empty column, and leaves a card of the run behind.")
    typed = f"{source + counts_from} {target + counts_from}"
    typed += f" {count}" if action >= FIRST_SPLIT else ""
    cards, under = _last_cards(table.columns[source], count), table.columns[target]
    return typed, f"{cards} onto {LABELS[under.last]}" if under.height else f"{cards} into the gap"


@entry
def _read_layout(observations: Array, tables: Array) -> Fault:
    return read_layout(observations[0], tables[0])


def _table(observation: Array) -> Table:
    """What the player sees, as a table that the rules can read."""
    tables = Table.zeros()
    refuse_fault(FAULTS, _read_layout(CARDS.records(observation[None]), tables))
    return tables.view(np.recarray)[0]


def _column(name: str, counts_from: int) -> int:
    names = [str(index + counts_from) for index in range(COLUMNS)]
    if name not in names:
        raise RefusedError(f"There is no column {name}: they run from {names[0]} to {names[-1]}.")
    return names.index(name)


def _last_cards(column: Column, count: int) -> str:
    return run_in_words(int(column.last), int(count))


def _check_fit(table: Table, source: int, target: int, counts_from: int) -> None:
    column, under = table.columns[source], table.columns[target]
    if column.height == 0:
        raise RefusedError(f"Column {source + counts_from} is empty.")
    if source == target:
        raise RefusedError("Name two different columns.")
    if cards_that_fit(column, under):
        return
    run, card = _last_cards(column, column.run), LABELS[under.last]
    in_any_suits = column.copy()
    in_any_suits.run = column.ordered
    if cards_that_fit(in_any_suits, under):
        raise RefusedError(
            f"Only cards of one suit move together, and {run} does not reach up to {card}."
        )
    subject = f"{run} does not go" if column.run == 1 else f"No card of {run} goes"
    raise RefusedError(f"{subject} on {card}: a card goes only on the next higher rank.")


def _counted_move(
    table: Table, source: int, target: int, count: int, counts_from: int
) -> list[int]:
    """A legal move, of as many cards as the player has said."""
    column, under = table.columns[source], table.columns[target]
    fitting = int(cards_that_fit(column, under))
    if count == fitting:
        return [move_action(source, target)]
    if under.height:
        cards = _last_cards(column, fitting)
        raise RefusedError(f"What goes on {LABELS[under.last]} is {cards}; leave the count out.")
    if not 0 < count < fitting:
        length = plural(fitting, "card")
        raise RefusedError(f"The run in column {source + counts_from} has {length}.")
    # A split goes to the leftmost empty column, from where one more move takes it to any other.
    gap = leftmost_empty(table)
    return [split_action(source, count), *([] if gap == target else [move_action(gap, target)])]


def _notation(counts_from: int) -> Notation:
    last = COLUMNS - 1 + counts_from
    return Notation(
        reminder="3 7 from column 3 to 7 · d deal",
        help=HELP,
        read=partial(read, counts_from=counts_from),
        spell=partial(spell, counts_from=counts_from),
        positions=position_format(counts_from),
        numbering=f"Columns are numbered {counts_from} to {last}, from the left.",
    )


NOTATION = _notation(0)._replace(instructions=instructions, from_one=_notation(1))
