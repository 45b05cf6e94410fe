"""The planner's games, with the examples that the network learns from."""

import numpy as np

from solitaire_agents.games.spider.planner.actions import PLAN, Plan
from solitaire_agents.games.spider.planner.candidates import queue_ends
from solitaire_agents.games.spider.planner.ends import chance_to_win, describe_pile, formula_of
from solitaire_agents.games.spider.planner.expectation import random_draws
from solitaire_agents.games.spider.planner.features import (
    FEATURE_LIST,
    describe_card_sets,
    describe_table,
)
from solitaire_agents.games.spider.planner.network import head_of
from solitaire_agents.games.spider.planner.plan import Planner
from solitaire_agents.games.spider.planner.search import explore
from solitaire_agents.games.spider.planner.tree import (
    BEFORE_DEAL,
    NO_END,
    NO_NODE,
    Search,
    dequeue,
    kind_of,
)
from solitaire_agents.games.spider.planner.workspace import go_to
from solitaire_envs.cards import Cards
from solitaire_envs.compiled import draw_below, entry, kernel
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.for_agents import DEAL_SETS, whole_number
from solitaire_envs.game import Array, Record, record
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import COLUMNS, DEAL

DEALS_A_SEED = 2**32
SIBLINGS = 7
CARD_DRAWS, DEAL_DRAWS = 2, 4
# Ends of different kinds share no luck, so the difference between them is far noisier.
OTHER_KIND_WEIGHT = 0.15
LOST, WON = -2, -1  # In place of a head.

EXAMPLE = record(
    ("head", np.int16),
    ("formula", np.float32),
    ("weight", np.float32),
    ("piles", np.uint16, (COLUMNS,)),
    ("features", FEATURE_LIST),
)
# Examples, with a row for the best end of one search and for some that it preferred that to.
# After each come the best ends of the searches that follow it, one for each draw of cards.
Decision = Array
# With its result: 1 for a win, 0 for a loss, or the chance where it stopped.
Game = tuple[list[Decision], float]


@kernel
def describe_node(example: Record, search: Search, suits: int, number: int) -> None:
    node = search.nodes[number]
    example.head, example.formula = head_of(search.root.deals_left, kind_of(node)), formula_of(node)
    describe_table(example.features, search.root, suits)
    for index in range(COLUMNS):
        example.piles[index] = node.piles[index]
        describe_pile(example.features, search.piles.all[node.piles[index]])
    describe_card_sets(example.features, suits)


@kernel
def pick_ends(search: Search, suits: int, seed: int, ends: Array) -> int:
    """The best end, ever rarer ones below it, and the best of the other kind; and how many."""
    stream, count = np.uint64(seed), 0
    queue_ends(search, search.kind)
    while search.queued > 0 and count < SIBLINGS - 1:
        stream, skipped = draw_below(stream, np.uint64(3**count))
        for _ in range(min(skipped, search.queued // 2)):
            dequeue(search)
        describe_node(ends[count], search, suits, dequeue(search))
        ends[count].weight = 1
        count += 1
    queue_ends(search, 1 - search.kind)
    if search.queued > 0:
        describe_node(ends[count], search, suits, dequeue(search))
        ends[count].weight = OTHER_KIND_WEIGHT
        count += 1
    return count


@entry
def _study(
    workspaces: Array, evaluators: Array, seed: int, draws: Cards, nodes: int, decision: Decision
) -> int:
    """Fill the first rows of the decision, and return how many."""
    workspace, evaluator = workspaces[0], evaluators[0]
    search, suits = workspace.search, evaluator.suits
    if search.kind == NO_END:
        describe_node(decision[0, 0], search, suits, search.best_blind)
        return 1
    no_line = workspace.candidates.all[0].moves[:0]
    count = pick_ends(search, suits, seed, decision[:, 0])
    for draw in range(len(draws) if count > 1 else 0):
        for row in range(count):
            go_to(workspace, evaluator, decision[row, 0].piles, draws[draw])
            explore(search, evaluator.formula, no_line, nodes, np.bool_(False))
            chance = chance_to_win(workspace.buffers, search, evaluator)
            if search.best == NO_NODE:
                decision[row, 1 + draw].head = WON if chance > 0 else LOST
            else:
                describe_node(decision[row, 1 + draw], search, suits, search.best)
    return count


def study(planner: Planner) -> Decision:
    """Examples from the last search, each searched on from after the same cards."""
    kind = planner.search["kind"]
    count = DEAL_DRAWS if kind == BEFORE_DEAL else CARD_DRAWS
    draws = random_draws(planner.position["unseen"], planner.seed, count)
    decision = np.zeros((SIBLINGS, 1 + count), EXAMPLE)
    arguments = planner.seed, draws, planner.budget.after(kind), decision
    return decision[: _study(planner.workspaces, planner.evaluators, *arguments)]


def training_env(suits: int) -> SolitaireEnv:
    return SolitaireEnv(f"Spider-{suits}Suit-v0", obs_type="cards")


def first_training_deal(seed: int) -> int:
    return DEAL_SETS["train"][0] + whole_number("seed", seed, 0, 2**30) * DEALS_A_SEED


def play_plan(env: SolitaireEnv, plan: Plan) -> tuple[Array, bool, bool]:
    """The observation after it, whether the game is over, and whether it is won."""
    for action in plan["actions"][: plan["length"]].tolist():
        observation, _, over, _, info = env.step(action)
        if over:
            break
    return observation, over, info["is_success"]


def play_and_study(
    planner: Planner, env: SolitaireEnv, deal: int, sure: float, handicap: int = 0
) -> Game:
    """Deal `handicap` times, then play until the end or a chance of `sure`.

    The planner must choose with no draws.
    """
    observation, _ = env.reset(options={"deal": deal})
    for _ in range(handicap):
        observation, *_ = env.step(DEAL)
    plans, decisions, over = np.zeros(1, PLAN), [], False
    while not over:
        planner.read(observation.view(CARDS.dtype)[0])
        if planner.position["deals_left"] == 0:
            # After the last deal a small search may stop short of any end, and needs a value there.
            stopped = planner.search_real(plans[0], planner.budget.after_card) == NO_END
            if stopped and planner.search["won"] == NO_NODE and planner.search["queued"] > 0:
                decisions.append(study(planner))
        if planner.make_plan(plans) != NO_END:
            if planner.chance > sure:
                return decisions, planner.chance
            decisions.append(study(planner))
        observation, over, won = play_plan(env, plans[0])
    return decisions, float(won)
