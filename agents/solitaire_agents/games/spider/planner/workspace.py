"""The planner's working memory, and the compiled calls on it that Python makes."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.candidates import CANDIDATES
from solitaire_agents.games.spider.planner.ends import BUFFERS, chance_to_win
from solitaire_agents.games.spider.planner.piles import MOST_PILES, forget_piles
from solitaire_agents.games.spider.planner.positions import (
    POSITION,
    copy_position,
    set_position,
    show_cards,
)
from solitaire_agents.games.spider.planner.search import explore
from solitaire_agents.games.spider.planner.tree import SEARCH
from solitaire_agents.games.spider.planner.view import fingerprint
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import as_int, copy, copy_record, entry, kernel
from solitaire_envs.game import POSSIBLE, Array, Fault, Record, record
from solitaire_envs.spider import rules
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.observation import read_table

# Large, but mostly untouched.
WORKSPACE = record(
    ("buffers", BUFFERS),  # First, to begin a cache line.
    ("search", SEARCH),
    ("candidates", CANDIDATES),
    ("table", rules.TABLE),  # The real one, with `FACE_DOWN` for each hidden card.
    ("trial", rules.TABLE),
    ("places", np.int8, (COLUMNS,)),  # Where each of a line's columns is on the trial table.
    ("position", POSITION),  # The same, as a search holds it.
    ("real_piles", np.int64),  # How many piles its own search made, which must be kept.
)


@kernel
def start_from(workspace: Record, evaluator: Record, table: rules.Table) -> None:
    forget_piles(workspace.search.piles, as_int(0))
    set_position(workspace.position, workspace.search.piles, evaluator.formula, table)
    workspace.real_piles = workspace.search.piles.count


@entry
def read_observation(workspaces: Array, evaluators: Array, seen: Record) -> tuple[Fault, np.uint64]:
    """Make a `"cards"` observation the real position. Returns its fault and its fingerprint."""
    workspace, evaluator = workspaces[0], evaluators[0]
    fault = read_table(seen, evaluator.suits, workspace.table)
    if fault[0] != POSSIBLE:
        return fault, np.uint64(0)
    start_from(workspace, evaluator, workspace.table)
    return fault, fingerprint(workspace.table)


@entry
def take_table(workspaces: Array, evaluators: Array, tables: Array) -> None:
    start_from(workspaces[0], evaluators[0], tables[0])


@kernel
def go_to(workspace: Record, evaluator: Record, piles: Array, draw: Cards) -> None:
    """Make the search's root the real position with these piles, after the drawn cards show."""
    search = workspace.search
    if search.piles.count > (workspace.real_piles + MOST_PILES) // 2:
        forget_piles(search.piles, workspace.real_piles)
    copy_position(workspace.position, piles, search.root)
    if len(draw) > 0:
        show_cards(search.root, search.piles, evaluator.formula, draw)


@entry
def write_table_after(
    workspaces: Array, evaluators: Array, candidates: Array, draw: Cards, tables: Array
) -> None:
    workspace, table = workspaces[0], tables[0]
    go_to(workspace, evaluators[0], candidates[0].piles, draw)
    root = workspace.search.root
    table.deals_left = root.deals_left
    copy(root.foundations, table.foundations)
    copy(root.unseen, table.unseen)
    for index in range(COLUMNS):
        pile = workspace.search.piles.all[root.piles[index]]
        copy_record(pile.column, table.columns[index])
        for suit in range(4):
            table.foundations[suit] += pile.foundations[suit]


@entry
def search_from(
    workspaces: Array,
    evaluators: Array,
    candidates: Array,
    draws: Cards,
    nodes: int,
    every_split: bool,
    chances: NDArray[np.float64],
) -> None:
    """Find each candidate's chance of a win if each row of `draws` are the cards that show next.

    A row of no cards shows none, which is how the real position is searched.
    """
    workspace, evaluator = workspaces[0], evaluators[0]
    search = workspace.search
    for draw in range(len(draws)):
        for number in range(len(candidates)):
            candidate = candidates[number]
            go_to(workspace, evaluator, candidate.piles, draws[draw])
            rest = candidate.moves[candidate.first_moves : candidate.length]
            explore(search, evaluator.formula, rest, nodes, every_split)
            chances[number, draw] = chance_to_win(workspace.buffers, search, evaluator)
    if draws.shape[1] == 0:
        workspace.real_piles = search.piles.count
