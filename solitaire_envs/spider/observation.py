"""What a Spider player sees, as the layouts `FEATURES` and `CARDS`, written and read back."""

from solitaire_envs.cards import (
    FACE_DOWN,
    FIRST_CARD,
    KING,
    LAST_CARD,
    NO_CARD,
    Cards,
    rank_index,
    rank_of,
    suit_of,
)
from solitaire_envs.compiled import as_index, as_int, clear, copy, fill, inlined_kernel, kernel
from solitaire_envs.game import POSSIBLE, Fault, Observed
from solitaire_envs.layout import Field, Layout
from solitaire_envs.spider.actions import COLUMNS, DEAL
from solitaire_envs.spider.column import (
    MAX_FACE_DOWN,
    TALLEST,
    Column,
    follows_in_suit,
    measure,
    put,
)
from solitaire_envs.spider.rules import CARDS as DECK_SIZE
from solitaire_envs.spider.rules import DEALS, FOUNDATIONS, STOCK, Table
from solitaire_envs.spider.state import State

MAX_BURIED = 12  # Larger counts are cut to this, so that no feature dwarfs the others.

# Ranks (ace first) and suits are one-hot, and all 0 where there is no face-up card.
FEATURES = Layout(
    Field("last_rank", (COLUMNS, 13), 1),
    Field("last_suit", (COLUMNS, 4), 1),
    Field("head_rank", (COLUMNS, 13), 1),  # The run's highest card.
    Field("under_rank", (COLUMNS, 13), 1),  # The card under the run.
    Field("under_suit", (COLUMNS, 4), 1),
    Field("blocked_rank", (COLUMNS, 13), 1),  # The card under the ordered cards.
    Field("run_length", (COLUMNS,), KING - 1),
    Field("ordered_length", (COLUMNS,), KING),
    Field("buried", (COLUMNS,), MAX_BURIED),  # Face-up cards under the ordered ones.
    Field("face_down", (COLUMNS,), MAX_FACE_DOWN),
    Field("turns_up", (COLUMNS,), 1),  # The run lies on a face-down card.
    Field("empty", (COLUMNS,), 1),
    Field("deals_left", (DEALS + 1,), 1),  # One-hot.
    Field("foundations", (4,), FOUNDATIONS),
    Field("unseen", (13, 4), FOUNDATIONS),
)

CARDS = Layout(
    Field("columns", (COLUMNS, TALLEST), LAST_CARD),
    Field("deals_left", (), DEALS),
    Field("foundations", (4,), FOUNDATIONS),
)

# The hidden places: five for each column, covered card first, then the stock in dealing order.
FIRST_IN_STOCK = COLUMNS * MAX_FACE_DOWN
HIDDEN = FIRST_IN_STOCK + STOCK
OPEN_FEATURES, OPEN_CARDS = FEATURES.with_hidden(HIDDEN), CARDS.with_hidden(HIDDEN)

GAP, NO_SUCH_CARD, BURIED_FACE_UP, TOO_DEEP, NOT_TURNED, WHOLE_RUN, TOO_TALL = range(1, 8)
WRONG_TOTAL, TOO_MANY = range(8, 10)
FAULTS = {
    GAP: "column {number} has a gap between its cards",
    NO_SUCH_CARD: "column {number} has a code that is no card",
    BURIED_FACE_UP: "in column {number} a face-down card lies on a face-up one",
    TOO_DEEP: f"column {{number}} has more than {MAX_FACE_DOWN} cards face down",
    NOT_TURNED: "the last card of column {number} is face down",
    WHOLE_RUN: "column {number} holds a run from king to ace, which belongs on a foundation",
    TOO_TALL: "column {number} has more cards out of order than the deals so far can have left",
    WRONG_TOTAL: f"the columns, stock and foundations hold {{number}} cards, not {DECK_SIZE}",
    TOO_MANY: "the columns and foundations hold more of {card} than the game's deck does",
}


@inlined_kernel
def write_column_features(table: Table, index: int, features: Observed) -> None:
    column = table.columns[index]
    height, face_down, last = column.height, column.face_down, column.last
    run, ordered = column.run, column.ordered
    features.empty[index] = height == 0
    features.run_length[index] = run
    features.ordered_length[index] = ordered
    features.face_down[index] = face_down
    buried = height - face_down - ordered
    # Not `min`, which numba would compile as a function of its own on first use.
    features.buried[index] = buried if buried < MAX_BURIED else MAX_BURIED
    shows = height - run > face_down
    features.turns_up[index] = (face_down > 0) & (not shows)
    if height == 0:
        return
    features.last_rank[index, rank_index(last)] = 1
    features.last_suit[index, suit_of(last)] = 1
    features.head_rank[index, as_index(rank_index(last) + run - 1)] = 1
    # Where no card shows, a 0 is written for the last card instead: a branch costs more.
    under = column.cards[as_index(height - 1 - run * shows)]
    features.under_rank[index, rank_index(under)] = shows
    features.under_suit[index, suit_of(under)] = shows
    blocked = column.cards[as_index(height - 1 - ordered * (buried > 0))]
    features.blocked_rank[index, rank_index(blocked)] = buried > 0


@kernel
def write_features(state: State, features: Observed) -> None:
    table = state.table
    for index in range(COLUMNS):
        write_column_features(table, as_index(index), features)
    features.deals_left[table.deals_left] = 1
    copy(table.foundations, features.foundations)
    copy(table.unseen, features.unseen)


@kernel
def update_features(state: State, features: Observed) -> bool:
    if state.last_action >= DEAL:
        return False
    for index in (as_index(state.last_source), as_index(state.last_target)):
        clear(features.last_rank[index])
        clear(features.last_suit[index])
        clear(features.head_rank[index])
        clear(features.under_rank[index])
        clear(features.under_suit[index])
        clear(features.blocked_rank[index])
        write_column_features(state.table, index, features)
    copy(state.table.foundations, features.foundations)
    copy(state.table.unseen, features.unseen)
    return True


@kernel
def write_column_cards(column: Column, shown: Cards) -> None:
    # The whole column, then covered: work of a fixed length costs less than a loop over the cards.
    copy(column.cards, shown)
    clear(shown[column.height :])
    for place in range(MAX_FACE_DOWN):
        shown[place] = FACE_DOWN if place < column.face_down else shown[place]


@kernel
def write_cards(state: State, cards: Observed) -> None:
    table = state.table
    for index in range(COLUMNS):
        write_column_cards(table.columns[index], cards.columns[index])
    cards.deals_left = table.deals_left
    copy(table.foundations, cards.foundations)


@kernel
def update_cards(state: State, cards: Observed) -> bool:
    if state.last_action >= DEAL:
        return False
    for index in (state.last_source, state.last_target):
        write_column_cards(state.table.columns[index], cards.columns[index])
    copy(state.table.foundations, cards.foundations)
    return True


@kernel
def read_column(shown: Cards, deals_left: int, column: Column) -> int:
    """Fill a column, with `FACE_DOWN` for each hidden card. Return its fault or `POSSIBLE`."""
    column.height = column.face_down = column.links = column.last = 0
    cards = 0
    for place in range(TALLEST):
        cards += shown[place] != NO_CARD
    run = 0
    for place in range(cards):
        card = as_int(shown[place])
        if card == FACE_DOWN:
            if place > column.face_down:
                return BURIED_FACE_UP
            column.face_down += 1
        elif card < FIRST_CARD:
            return GAP if card == NO_CARD else NO_SUCH_CARD
        run = run + 1 if place > 0 and follows_in_suit(card, as_int(shown[place - 1])) else 1
        if run == KING:
            return WHOLE_RUN
        # Play can build down to an ace on this card, and then on the card of each deal.
        if place + rank_of(card) + deals_left * KING > TALLEST:
            return TOO_TALL
        put(column, card)
    if column.face_down > MAX_FACE_DOWN:
        return TOO_DEEP
    measure(column)
    return NOT_TURNED if column.last == FACE_DOWN else POSSIBLE


@kernel
def read_layout(cards: Observed, table: Table) -> Fault:
    """Fill all of a table but `unseen` and the stock, which takes no knowledge of the deck."""
    table.deals_left = cards.deals_left
    table.completed = table.face_down = 0
    for suit in range(len(table.foundations)):
        table.foundations[suit] = cards.foundations[suit]
        table.completed += cards.foundations[suit]
    total = table.deals_left * COLUMNS + table.completed * KING
    for index in range(COLUMNS):
        column = table.columns[index]
        fault = read_column(cards.columns[index], as_int(table.deals_left), column)
        if fault != POSSIBLE:
            return fault, index
        table.face_down += column.face_down
        total += column.height
    return (POSSIBLE if total == DECK_SIZE else WRONG_TOTAL), total


@kernel
def read_table(cards: Observed, suits: int, table: Table) -> Fault:
    """Fill a table from a `"cards"` observation, with `FACE_DOWN` for each hidden card."""
    fault = read_layout(cards, table)
    if fault[0] != POSSIBLE:
        return fault
    fill(table.stock, FACE_DOWN)
    for card in range(FIRST_CARD, LAST_CARD + 1):
        in_deck = FOUNDATIONS // suits if suit_of(card) < suits else 0
        table.unseen[card - FIRST_CARD] = in_deck - table.foundations[suit_of(card)]
    for index in range(COLUMNS):
        column = table.columns[index]
        for place in range(column.face_down, column.height):
            table.unseen[column.cards[place] - FIRST_CARD] -= 1
    for card in range(FIRST_CARD, LAST_CARD + 1):
        if table.unseen[card - FIRST_CARD] < 0:
            return TOO_MANY, card
    return POSSIBLE, 0


@kernel
def hide_unseen(table: Table) -> None:
    """Lay the unseen cards in the hidden places, in order of their codes."""
    index, place = 0, 0
    dealt = STOCK - table.deals_left * COLUMNS
    for card in range(FIRST_CARD, LAST_CARD + 1):
        for _ in range(table.unseen[card - FIRST_CARD]):
            while index < COLUMNS and place == table.columns[index].face_down:
                index, place = index + 1, 0
            if index < COLUMNS:
                table.columns[index].cards[place] = card
            else:
                table.stock[dealt + place] = card
            place += 1


@kernel
def write_hidden(state: State, hidden: Cards) -> None:
    table = state.table
    for index in range(COLUMNS):
        for place in range(table.columns[index].face_down):
            hidden[index * MAX_FACE_DOWN + place] = table.columns[index].cards[place]
    for place in range(STOCK - table.deals_left * COLUMNS, STOCK):
        hidden[FIRST_IN_STOCK + place] = table.stock[place]


@kernel
def read_hidden(hidden: Cards, state: State) -> None:
    table = state.table
    for index in range(COLUMNS):
        for place in range(table.columns[index].face_down):
            table.columns[index].cards[place] = hidden[index * MAX_FACE_DOWN + place]
    for place in range(STOCK - table.deals_left * COLUMNS, STOCK):
        table.stock[place] = hidden[FIRST_IN_STOCK + place]
