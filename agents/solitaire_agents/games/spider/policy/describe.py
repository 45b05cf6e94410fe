"""From Spider's `"cards"` observations to rows for the network: columns, positions and moves."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.baselines.bits import SPADES, has
from solitaire_agents.games.spider.policy.piles import (
    Board,
    Pile,
    homeless,
    summarize,
    summarize_board,
)
from solitaire_agents.learning.features import feature
from solitaire_envs.cards import ACE, FACE_DOWN, KING, Cards, rank_of
from solitaire_envs.compiled import Record, Records, as_int, count_bits, entry, field, kernel
from solitaire_envs.game import POSSIBLE, Observed
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS, COLUMNS, DEAL, FIRST_SPLIT, move_of, split_of
from solitaire_envs.spider.column import TALLEST, Column, cards_that_fit
from solitaire_envs.spider.observation import read_column

Rows = NDArray[np.void]


class ColumnRow(Record):
    empty: float = feature(1)
    turns_up: float = feature(1)
    face_down: float = feature(3)
    all_face_up: float = feature(1)
    run: float = feature(4)
    ordered: float = feature(6)
    runs: float = feature(4)
    stretches: float = feature(3)
    open_runs: float = feature(2)
    one_run: float = feature(1)
    one_stretch: float = feature(1)
    squares: float = feature(50)
    last_rank: float = feature(8)
    ends_in_ace: float = feature(1)
    run_from_king: float = feature(1)
    stretch_from_king: float = feature(1)
    run_moves_in_suit: float = feature(1)
    run_moves: float = feature(1)
    stretch_moves: float = feature(1)
    homeless: float = feature(2)
    takes_in_suit: float = feature(1)
    takes: float = feature(1)
    last_rank_twice: float = feature(1)
    open_joins: float = feature(1)


class BoardRow(Record):
    empty: float = feature(1)
    any_empty: float = feature(1)
    last_ranks: float = feature(2)
    moves_in_suit: float = feature(1)
    moves: float = feature(2)
    open_joins: float = feature(2)
    fullest_suit: float = feature(4)
    can_turn_up: float = feature(1)
    can_empty: float = feature(1)
    can_dig: float = feature(2)
    can_clear: float = feature(1)
    can_unblock: float = feature(2)


class PositionRow(Record):
    board: BoardRow = field(BoardRow)
    deals_left: float = feature(3)
    no_stock: float = feature(1)
    last_deal: float = feature(1)
    foundations: float = feature(4)


class MoveRow(Record):
    source: ColumnRow = field(ColumnRow)
    target: ColumnRow = field(ColumnRow)
    change: BoardRow = field(BoardRow)
    count: float = feature(4)
    splits_run: float = feature(1)
    splits_stretch: float = feature(1)
    in_suit: float = feature(1)
    to_empty: float = feature(1)
    completes: float = feature(1)
    squares: float = feature(20)
    longer_run: float = feature(3)


class Work(Record):
    piles: Records[Pile] = field(Pile, COLUMNS)
    after: Records[Pile] = field(Pile, COLUMNS)  # After the move in hand.
    board: Board = field(Board)
    cards: Cards = field(np.int8, TALLEST + KING)  # The move's target column.
    column: Column = field(Column)  # For reading an observation.


@kernel
def write_column(row: ColumnRow, pile: Pile, board: Board) -> None:
    rank = rank_of(pile.last)
    row.empty = pile.height == 0
    row.turns_up = pile.last == FACE_DOWN
    row.face_down = pile.face_down
    row.all_face_up = (pile.face_down == 0) & (pile.height > 0)
    row.run, row.ordered, row.squares = pile.run, pile.ordered, pile.squares
    row.runs, row.stretches, row.open_runs = pile.runs, pile.stretches, pile.open_runs
    row.one_run, row.one_stretch = pile.runs == 1, pile.stretches == 1
    row.last_rank, row.ends_in_ace = rank, rank == ACE
    row.run_from_king = rank + pile.run > KING
    row.stretch_from_king = rank + pile.ordered > KING
    row.run_moves_in_suit = has(board.last_cards, pile.run_wants)
    row.run_moves = has(board.last_ranks, rank + pile.run)
    row.stretch_moves = has(board.last_ranks, rank + pile.ordered)
    row.homeless = homeless(pile, board)
    row.takes_in_suit = has(board.run_wants, pile.last)
    row.takes = has(board.rank_wants, rank)
    row.last_rank_twice = has(board.twice_ranks, rank)
    row.open_joins = count_bits(
        pile.open_wants & board.open_tails | pile.open_tails & board.open_wants
    )


@kernel
def write_board(row: BoardRow, piles: Records[Pile], board: Board) -> None:
    can_turn_up = can_empty = can_dig = can_clear = can_unblock = 0
    for index in range(COLUMNS):
        pile = piles[index]
        rank, hides = rank_of(pile.last), pile.face_down > 0
        leaves = (pile.runs == 1) & has(board.last_ranks, rank + pile.run)
        can_turn_up += leaves & hides
        can_empty += leaves & (not hides)
        # A stretch of several runs needs empty columns to move, and so does one with no home.
        spare = board.empty - homeless(pile, board)
        gives_way = (pile.runs > 0) & (spare >= 0) & (pile.runs - pile.stretches <= 2 * spare)
        can_dig += gives_way & hides
        can_clear += gives_way & (not hides) & (spare == board.empty)
        can_unblock += (pile.stretches > 1) & has(board.last_ranks, rank + pile.ordered)
    fullest_suit = 0
    for suit in range(4):
        fullest_suit = max(fullest_suit, count_bits(board.open_cards & SPADES << suit))
    row.empty, row.any_empty = board.empty, board.empty > 0
    row.last_ranks = count_bits(board.last_ranks >> ACE + 1)
    row.moves_in_suit = count_bits(board.run_wants & board.last_cards)
    row.moves = count_bits(board.rank_wants & board.last_ranks)
    row.open_joins = count_bits(board.open_wants & board.open_tails)
    row.fullest_suit = fullest_suit
    row.can_turn_up, row.can_empty = can_turn_up, can_empty
    row.can_dig, row.can_clear, row.can_unblock = can_dig, can_clear, can_unblock


@kernel
def subtract_board(row: BoardRow, before: BoardRow) -> None:
    row.empty -= before.empty
    row.any_empty -= before.any_empty
    row.last_ranks -= before.last_ranks
    row.moves_in_suit -= before.moves_in_suit
    row.moves -= before.moves
    row.open_joins -= before.open_joins
    row.fullest_suit -= before.fullest_suit
    row.can_turn_up -= before.can_turn_up
    row.can_empty -= before.can_empty
    row.can_dig -= before.can_dig
    row.can_clear -= before.can_clear
    row.can_unblock -= before.can_unblock


@kernel
def summarize_column(pile: Pile, cards: Cards, column: Column) -> None:
    """A column that no game can have counts as empty, since a policy takes all of its space."""
    if read_column(cards, as_int(0), column) != POSSIBLE:
        column.height = column.face_down = 0
    summarize(pile, cards, as_int(column.height), as_int(column.face_down))


@kernel
def write_move(
    row: MoveRow, seen: Observed, source: int, target: int, count: int, work: Work
) -> None:
    """Describe a move by what it leaves, with a card that it turns up still unknown."""
    giver, taker, after, cards = work.piles[source], work.piles[target], work.after, work.cards
    for place in range(taker.height):
        cards[place] = seen.columns[target, place]
    for place in range(count):
        cards[taker.height + place] = seen.columns[source, giver.height - count + place]
    summarize(after[source], seen.columns[source], giver.height - count, giver.face_down)
    summarize(after[target], cards, taker.height + count, taker.face_down)
    run = after[target].run
    row.count, row.longer_run = count, run - giver.run
    row.splits_run, row.splits_stretch = count < giver.run, count < giver.ordered
    row.in_suit, row.to_empty, row.completes = run > count, taker.height == 0, run == KING
    row.squares = after[source].squares + after[target].squares - giver.squares - taker.squares
    if run == KING:
        summarize(after[target], cards, taker.height + count - KING, taker.face_down)
    summarize_board(work.board, after)
    write_column(row.source, after[source], work.board)
    write_column(row.target, after[target], work.board)
    write_board(row.change, after, work.board)
    after[source], after[target] = giver, taker


@kernel
def write_position(position: PositionRow, columns: Rows, seen: Observed, work: Work) -> None:
    for index in range(COLUMNS):
        summarize_column(work.piles[index], seen.columns[index], work.column)
        work.after[index] = work.piles[index]
    summarize_board(work.board, work.piles)
    for index in range(COLUMNS):
        write_column(columns[index], work.piles[index], work.board)
    write_board(position.board, work.piles, work.board)
    position.deals_left = seen.deals_left
    position.no_stock, position.last_deal = seen.deals_left == 0, seen.deals_left == 1
    position.foundations = 0
    for suit in range(4):
        position.foundations += seen.foundations[suit]


@entry
def write_rows(
    observations: Rows,
    masks: NDArray[np.bool_],
    positions: Rows,
    columns: Rows,
    moves: Rows,
    places: NDArray[np.int64],
    works: Rows,
) -> int:
    work, written = works[0], 0
    for game in range(len(observations)):
        seen = observations[game]
        write_position(positions[game], columns[game], seen, work)
        empty = 0
        while empty < COLUMNS and work.piles[empty].height > 0:
            empty += 1
        for action in range(DEAL):
            if not masks[game, action]:
                continue
            if action < FIRST_SPLIT:
                source, target = move_of(action)
                count = cards_that_fit(work.piles[source], work.piles[target])
                # Empty columns are all alike, so the leftmost stands for them.
                wanted = count > 0 and (work.piles[target].height > 0 or target == empty)
            else:
                (source, count), target = split_of(action), empty
                wanted = empty < COLUMNS and count < work.piles[source].run
            if wanted:
                write_move(moves[written], seen, source, target, count, work)
                subtract_board(moves[written].change, positions[game].board)
                places[written] = game * ACTIONS + action
                written += 1
    return written


def describe(
    observations: NDArray[np.int8], masks: NDArray[np.bool_]
) -> tuple[Rows, Rows, Rows, NDArray[np.int64]]:
    """Rows for each position, its columns and its moves, and each move's place in `masks.flat`."""
    seen = CARDS.records(observations)
    max_moves = np.count_nonzero(masks)
    positions, columns = (
        np.empty(len(seen), PositionRow.dtype),
        np.empty((len(seen), COLUMNS), ColumnRow.dtype),
    )
    moves, places = np.empty(max_moves, MoveRow.dtype), np.empty(max_moves, np.int64)
    written = write_rows(seen, masks, positions, columns, moves, places, Work.zeros())
    return positions, columns, moves[:written], places[:written]
