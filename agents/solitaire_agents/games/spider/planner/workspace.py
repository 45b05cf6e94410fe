"""The planner's working memory, and the compiled calls on it that Python makes."""

import numpy as np

from solitaire_agents.games.spider.planner.candidates import (
    MAX_CANDIDATES,
    Candidate,
    Candidates,
    gather,
)
from solitaire_agents.games.spider.planner.expectimax import Chances
from solitaire_agents.games.spider.planner.leaves import chance_to_win
from solitaire_agents.games.spider.planner.plan import Plan, PlanWriter, fingerprint, write_plan
from solitaire_agents.games.spider.planner.position import Position, set_position, show_cards
from solitaire_agents.games.spider.planner.search import Flag, explore
from solitaire_agents.games.spider.planner.tree import Moves, Search
from solitaire_agents.games.spider.planner.value.network import Evaluator
from solitaire_agents.games.spider.search.piles import MAX_PILES, forget_piles
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import (
    Record,
    Records,
    as_int,
    copy_record,
    entry,
    field,
    merged_kernel,
)
from solitaire_envs.game import Array, Fault
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.observation import read_table
from solitaire_envs.spider.rules import Table


class Workspace(Record):
    """140 MB, most of which is never touched."""

    evaluator: Evaluator = field(Evaluator)
    search: Search = field(Search)
    candidates: Candidates = field(Candidates)
    writer: PlanWriter = field(PlanWriter)
    table: Table = field(Table)  # The real one, with `FACE_DOWN` for each hidden card.
    position: Position = field(Position)  # The same, as a search holds it.
    real_piles: int = field(np.int64)  # How many piles its own search made, which must be kept.
    leaf_margin: float = field(np.float64)  # From the `Config`.


@entry
def read_observation(workspaces: Records[Workspace], seen: Array) -> Fault:
    """Fill the workspace's table from one `"cards"` record."""
    return read_table(seen[0], workspaces[0].evaluator.suits, workspaces[0].table)


@entry
def take_table(workspaces: Records[Workspace]) -> np.uint64:
    """Make the workspace's table the real position, and give its fingerprint."""
    workspace = workspaces[0]
    forget_piles(workspace.search.piles, as_int(0))
    set_position(workspace.position, workspace.search.piles, workspace.table)
    workspace.real_piles = workspace.search.piles.count
    return fingerprint(workspace.table)


@merged_kernel
def set_root(workspace: Workspace, piles: Array, sample: Cards) -> None:
    """Make the search's root the real position with these piles, after the sampled cards show."""
    search = workspace.search
    if search.piles.count > (workspace.real_piles + MAX_PILES) // 2:
        forget_piles(search.piles, workspace.real_piles)
    copy_record(workspace.position, search.root)
    for index in range(COLUMNS):
        search.root.piles[index] = piles[index]
    if len(sample) > 0:
        show_cards(search.root, search.piles, sample)


@merged_kernel
def search_root(workspace: Workspace, line: Moves, nodes: int, every_split: Flag) -> float:
    """The chance of a win from the search's root."""
    explore(workspace.evaluator, workspace.search, line, nodes, every_split)
    return chance_to_win(workspace.evaluator, workspace.search, workspace.leaf_margin)


@entry
def search_from(
    workspaces: Records[Workspace],
    candidates: Records[Candidate],
    samples: Cards,
    nodes: int,
    every_split: bool,
    chances: Chances,
) -> None:
    """Find each candidate's chance of a win if each row of `samples` are the cards that show next.

    A row of no cards shows none, which is how the real position is searched.
    """
    workspace = workspaces[0]
    for sample in range(len(samples)):
        for number in range(len(candidates)):
            candidate = candidates[number]
            set_root(workspace, candidate.piles, samples[sample])
            rest = candidate.moves[candidate.first_moves : candidate.length]
            chances[number, sample] = search_root(workspace, rest, nodes, every_split)
    if samples.shape[1] == 0:
        workspace.real_piles = workspace.search.piles.count


@entry
def gather_candidates(workspaces: Records[Workspace], kind: int, room: int) -> int:
    return gather(workspaces[0].candidates, workspaces[0].search, kind, min(room, MAX_CANDIDATES))


@entry
def plan_candidate(
    workspaces: Records[Workspace], best: Records[Candidate], then_deal: bool, plans: Records[Plan]
) -> None:
    write_plan(workspaces[0].writer, workspaces[0].table, best[0], then_deal, plans[0])
