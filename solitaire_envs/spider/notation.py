"""Spider's typed moves."""

import re

import numpy as np

from solitaire_envs.compiled import entry
from solitaire_envs.drawing.words import LABELS, plural, run_in_words
from solitaire_envs.game import Array, Fault, refuse_fault
from solitaire_envs.notation import Notation, RefusedError
from solitaire_envs.spider.actions import DEAL, FIRST_SPLIT, RESIGN, move_action, split_action
from solitaire_envs.spider.column import Column, cards_that_fit
from solitaire_envs.spider.observation import CARDS, FAULTS, read_layout
from solitaire_envs.spider.position_text import POSITIONS
from solitaire_envs.spider.rules import TABLE, Table, can_split, leftmost_empty, move_for

HELP = """\
Build runs from king down to ace in one suit; eight of them win. A run of one
suit moves onto a card one rank higher, of any suit, or into an empty column.

  3 7      move from column 3 to column 7 (37 will do)
  3 7 2    move only two cards of the run, into the empty column 7
  d        deal a card to every column
  resign   give up, once the stock is gone"""

_MOVE = re.compile(r"([0-9]) ?([0-9])(?: ([0-9]{1,2}))?")


def read(typed: str, observation: Array, mask: Array) -> list[int] | None:
    table = _table(observation)
    if typed in ("d", "deal"):
        if not mask[DEAL]:
            empty = f"Column {leftmost_empty(table)} is empty; fill every column before a deal."
            raise RefusedError(empty if table.deals_left else "The stock is gone.")
        return [DEAL]
    if typed == "resign":
        if not mask[RESIGN]:
            raise RefusedError("You can resign once the stock is gone.")
        return [RESIGN]
    move = _MOVE.fullmatch(typed)
    if move is None:
        return None
    source, target = int(move[1]), int(move[2])
    _check_fit(table, source, target)
    actions = [move_action(source, target)]
    if move[3] is not None:
        actions = _counted_move(table, source, target, int(move[3]))
    if not mask[actions[0]]:
        raise RefusedError("With no_repeats, that move is ruled out until a new card shows.")
    return actions


def spell(action: int, observation: Array) -> tuple[str, str]:
    if action >= DEAL:
        return ("d", "deal") if action == DEAL else ("resign", "give up")
    table = _table(observation)
    source, target, count = move_for(table, action)
    if action < FIRST_SPLIT:
        _check_fit(table, source, target)
    elif not can_split(table, source, count):
        raise RefusedError("A split needs an empty column, and leaves a card of the run behind.")
    typed = f"{source} {target}" + (f" {count}" if action >= FIRST_SPLIT else "")
    cards, under = _last_cards(table.columns[source], count), table.columns[target]
    return typed, f"{cards} onto {LABELS[under.last]}" if under.height else f"{cards} into the gap"


@entry
def _read_layout(observations: Array, tables: Array) -> Fault:
    return read_layout(observations[0], tables[0])


def _table(observation: Array) -> Table:
    """What the player sees, as a table that the rules can read."""
    tables = np.zeros(1, TABLE)
    refuse_fault(FAULTS, _read_layout(CARDS.records(observation[None]), tables))
    return tables.view(np.recarray)[0]


def _last_cards(column: Column, count: int) -> str:
    return run_in_words(int(column.last), int(count))


def _check_fit(table: Table, source: int, target: int) -> None:
    column, under = table.columns[source], table.columns[target]
    if column.height == 0:
        raise RefusedError(f"Column {source} is empty.")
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


def _counted_move(table: Table, source: int, target: int, count: int) -> list[int]:
    """A legal move, of as many cards as the player has said."""
    column, under = table.columns[source], table.columns[target]
    fitting = int(cards_that_fit(column, under))
    if count == fitting:
        return [move_action(source, target)]
    if under.height:
        cards = _last_cards(column, fitting)
        raise RefusedError(f"What goes on {LABELS[under.last]} is {cards}; leave the count out.")
    if not 0 < count < fitting:
        raise RefusedError(f"The run in column {source} has {plural(fitting, 'card')}.")
    # A split goes to the leftmost empty column, from where one more move takes it to any other.
    gap = leftmost_empty(table)
    return [split_action(source, count), *([] if gap == target else [move_action(gap, target)])]


NOTATION = Notation("3 7 from column 3 to 7 · d deal", HELP, read, spell, POSITIONS)
