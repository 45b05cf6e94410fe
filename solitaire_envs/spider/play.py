"""Spider as the adapters play it: an action in; a reward, the legal actions and the ending out."""

from solitaire_envs.cards import FACE_DOWN, KING, NO_CARD, Cards
from solitaire_envs.compiled import as_int, fill, kernel
from solitaire_envs.game import POSSIBLE, Fault, Observed
from solitaire_envs.spider import masks, repeats, rules
from solitaire_envs.spider.actions import COLUMNS, DEAL, NO_ACTION, RESIGN
from solitaire_envs.spider.observation import hide_unseen, read_table
from solitaire_envs.spider.state import Settings, State, StateWithHistory

REWARDS = ("foundations", "win", "shaped", "points")
FOUNDATIONS_REWARD, WIN_REWARD, SHAPED_REWARD, POINTS_REWARD = range(len(REWARDS))
POINTS_PER_FOUNDATION = 100
# Powers of two, so that the rewards of a loop cancel exactly, in float32 too.
WORTH_OF_CARD_TURNED = 1 / 8
WORTH_OF_LINK = 1 / 16


@kernel
def order(table: rules.Table) -> float:
    """The measure whose change `"shaped"` pays. A foundation keeps the worth of its links."""
    links = table.completed * (KING - 1)
    for index in range(COLUMNS):
        links += table.columns[index].links
    return WORTH_OF_LINK * links - WORTH_OF_CARD_TURNED * table.face_down


@kernel
def offer_deal_and_resign(state: State, settings: Settings, can_move: bool) -> None:
    can_deal = rules.can_deal(state.table, settings.deal_on_empty)
    state.legal[DEAL] = can_deal
    state.legal[RESIGN] = rules.can_resign(state.table, can_move or can_deal)


@kernel
def conclude(state: State, settings: Settings) -> None:
    """Work out the score, the ending and the legal actions."""
    can_move = masks.mark_moves(state.table, state.legal)
    offer_deal_and_resign(state, settings, can_move)
    state.score = state.table.completed
    state.won = state.table.completed == rules.FOUNDATIONS
    state.over = state.last_action == RESIGN or rules.is_over(state.table, can_move)
    if state.over:
        fill(state.legal, 0)


@kernel
def start(state: State, deck: Cards, settings: Settings) -> None:
    rules.lay_out(state.table, deck)
    state.last_action = NO_ACTION
    conclude(state, settings)


@kernel
def read(cards: Observed, state: State, settings: Settings) -> Fault:
    fault = read_table(cards, as_int(settings.suits), state.table)
    if fault[0] == POSSIBLE:
        hide_unseen(state.table)
        state.last_action = NO_ACTION
        conclude(state, settings)
    return fault


@kernel
def step(state: State, action: int, settings: Settings) -> float:
    table = state.table
    completed_before = table.completed
    order_before = order(table) if settings.reward == SHAPED_REWARD else 0.0

    state.last_action = action
    if action < DEAL:
        source, target, count = rules.move_for(table, action)
        state.last_source, state.last_target, state.last_count = source, target, count
        state.last_card = table.columns[source].last
        rules.move(table, source, target, count)
    elif action == DEAL:
        rules.deal(table)
    conclude(state, settings)

    completed = table.completed - completed_before
    if settings.reward == WIN_REWARD:
        return 1.0 if state.won else 0.0
    if settings.reward == SHAPED_REWARD:
        return completed + order(table) - order_before
    if settings.reward == POINTS_REWARD:
        return float(POINTS_PER_FOUNDATION * completed - (action < DEAL))
    return float(completed)


@kernel
def forbid_repeats(state: StateWithHistory, settings: Settings) -> None:
    if not state.over:
        can_move = repeats.unmark_repeats(state.history, state.table, state.legal)
        offer_deal_and_resign(state, settings, can_move)


@kernel
def start_without_repeats(state: StateWithHistory, deck: Cards, settings: Settings) -> None:
    # Every opening move turns a card up, so there is nothing to unmark.
    start(state, deck, settings)
    repeats.start_afresh(state.history, state.table)


@kernel
def read_without_repeats(cards: Observed, state: StateWithHistory, settings: Settings) -> Fault:
    fault = read(cards, state, settings)
    if fault[0] == POSSIBLE:
        repeats.start_afresh(state.history, state.table)
        forbid_repeats(state, settings)
    return fault


@kernel
def step_without_repeats(state: StateWithHistory, action: int, settings: Settings) -> float:
    history, table = state.history, state.table
    completed, face_down = table.completed, table.face_down
    source = repeats.remember_move(history, table, action) if action < DEAL else rules.NO_COLUMN
    reward = step(state, action, settings)
    if table.completed > completed:
        repeats.start_afresh(history, table)
    elif action == DEAL:
        for index in range(COLUMNS):
            repeats.add_new_card(history, table, index, as_int(NO_CARD))
        repeats.forget(history)
    elif table.face_down < face_down:
        repeats.add_new_card(history, table, source, as_int(FACE_DOWN))
        repeats.forget(history)
    forbid_repeats(state, settings)
    return reward
