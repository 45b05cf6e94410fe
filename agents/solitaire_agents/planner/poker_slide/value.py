"""The final score that a table promises, and the same for every play from it.

Each living target bids for its home row. The highest bid wins, then the highest that needs neither
that row nor those cards, and so on. Rows are built and columns feed them: for the other way round,
transpose the grid.
"""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.planner.poker_slide import features
from solitaire_agents.planner.poker_slide.features import ALWAYS, CHOSEN, Shapes, Weights
from solitaire_agents.planner.poker_slide.shapes import NO_ROW
from solitaire_agents.planner.poker_slide.targets import (
    APART,
    CARD_TARGETS,
    DEAD,
    ENTRY,
    GONE,
    HELD,
    SLOTS,
    TARGETS,
    kind_of,
    pushed,
)
from solitaire_envs.cards import FIRST_CARD, KING, NO_CARD, SUITS, rank_of, suit_of
from solitaire_envs.compiled import kernel
from solitaire_envs.game import Record, record
from solitaire_envs.poker_slide import rules
from solitaire_envs.poker_slide.actions import (
    ACTIONS,
    ARROWS,
    FROM_STOCK,
    RESERVES,
    SIZE,
    TO_RESERVE,
    push_action,
)
from solitaire_envs.poker_slide.hands import POINTS, hand_of
from solitaire_envs.poker_slide.rules import ARROW_CELLS, ARROW_LINES, CELLS, LINE_CELLS, LINES

Survey = Record
Ratings = NDArray[np.float32]

UNRATED = -1e9
# A bid is a target's gain in quarter points, above the bits of its number.
BIDS_A_POINT, HIGHEST_BID = 4, 511
BIDS_A_LEVEL = (HIGHEST_BID + 1) * SLOTS // features.BID_LEVELS
COLUMNS_COUNT_FROM = 7  # With more cards unseen, a column's hand will not last.

# The lines that a push changes: first the two through the cell by the arrow, then the others.
ENTRY_LINES = 2
CHANGED_LINES = np.array(
    [
        sorted(lines, key=lambda line: cells[0] not in LINE_CELLS[line])
        for lines, cells in zip(ARROW_LINES, ARROW_CELLS, strict=True)
    ]
)

SURVEY = record(
    ("unseen", np.int64),
    ("stage", np.int64),
    ("phase", np.int64),
    ("held", np.int64),
    ("unused", np.int64),
    ("living", np.int64),
    ("keys", np.int64, (SLOTS,)),
    ("new_keys", np.int64, (SLOTS,)),  # After the play that is being rated, as is all below.
    ("worth", np.float32, (SLOTS,)),  # Whether chosen or not.
    ("gains", np.float32, (SLOTS,)),  # If chosen.
    ("bids", np.int16, (SLOTS,)),
    ("open_bids", np.int16, (SLOTS,)),
    ("homes", np.int16, (SLOTS,)),
    ("kinds", np.uint8, (SLOTS,)),
    ("targets", np.uint8, (SLOTS,)),  # The living ones.
    ("winning_bids", np.int16, (SIZE,)),
    ("line_values", np.float32, (LINES,)),
    ("grid", np.int8, (CELLS,)),
    ("rank_outs", np.uint8, (KING + 1,)),
    ("suit_outs", np.uint8, (len(SUITS),)),
)


@kernel
def card_at(table: rules.Table, source: int) -> int:
    return table.in_hand if source == FROM_STOCK else table.reserves[source - 1]


@kernel
def locate(survey: Survey, card: int, place: int) -> None:
    for index in range(CARD_TARGETS.shape[1]):
        survey.keys[CARD_TARGETS[np.uint8(card), index]] += place


@kernel
def take_survey(survey: Survey, table: rules.Table) -> None:
    """Find every target's cards. A card in hand counts as if it lay in a reserve."""
    for target in range(SLOTS):
        survey.keys[target] = survey.bids[target] = 0
    for rank in range(KING + 1):
        survey.rank_outs[rank] = 0
    for suit in range(len(SUITS)):
        survey.suit_outs[suit] = 0
    for cell in range(CELLS):
        locate(survey, table.grid[cell], 1 << cell)
    survey.held = survey.unseen = survey.living = 0
    for source in range(1 + RESERVES):
        if card_at(table, source) != NO_CARD:
            locate(survey, card_at(table, source), HELD)
            survey.held += 1
    for card in range(FIRST_CARD, FIRST_CARD + rules.CARDS):
        locate(survey, card, GONE * table.discarded[card - FIRST_CARD])
        unseen = table.unseen[card - FIRST_CARD]
        survey.unseen += unseen
        survey.rank_outs[rank_of(card)] += unseen
        survey.suit_outs[suit_of(card)] += unseen
    for target in range(TARGETS):
        survey.targets[survey.living] = target
        survey.living += kind_of(target, survey.keys[target]) != DEAD
    survey.unused = RESERVES - rules.first_unused_reserve(table)
    survey.stage = features.STAGE_BY_UNSEEN[survey.unseen]
    survey.phase = features.PHASE_BY_UNSEEN[survey.unseen]


@kernel
def appraise(weights: Weights, shapes: Shapes, survey: Survey, target: int, key: int) -> float:
    """Enter a target's bid, and return what it is worth even if the bid fails."""
    pattern, outline, home = features.target_entries(shapes, survey, target, key)
    gain = weights[pattern + CHOSEN] + weights[outline + CHOSEN]
    bid = min(np.int64(gain * np.float32(BIDS_A_POINT)), HIGHEST_BID)
    survey.gains[target] = gain
    survey.bids[target] = max(bid, 0) * SLOTS + target
    survey.homes[target] = home
    survey.kinds[target] = kind_of(target, key)
    return weights[pattern + ALWAYS] + weights[outline + ALWAYS]


@kernel
def choose_targets(survey: Survey) -> int:
    """Fill `winning_bids`, and return how many there are."""
    best = np.int16(0)
    for target in range(SLOTS):
        survey.open_bids[target] = survey.bids[target]
        best = max(best, survey.bids[target])
    for order in range(SIZE):
        if best < SLOTS:
            return order
        survey.winning_bids[order] = best
        if order == SIZE - 1:
            break
        winner = np.uint8(best & SLOTS - 1)
        row = np.int16(-1 if survey.homes[winner] == NO_ROW else survey.homes[winner])
        best = np.int16(0)
        for target in range(SLOTS):
            elsewhere = np.int16(-np.int16(survey.homes[target] != row))
            bid = np.int16(survey.open_bids[target] & APART[winner, target] & elsewhere)
            survey.open_bids[target] = bid
            best = max(best, bid)
    return SIZE


@kernel
def winner_of(survey: Survey, order: int) -> tuple[int, np.uint64]:
    """The `order`-th target chosen, and its entry among the choices."""
    bid = np.uint16(survey.winning_bids[order])
    target = np.uint8(bid % SLOTS)
    return target, features.choice_entry(survey, order, survey.kinds[target], bid // BIDS_A_LEVEL)


@kernel
def chosen_value(weights: Weights, survey: Survey) -> float:
    value = np.float32(0)
    for order in range(choose_targets(survey)):
        target, entry = winner_of(survey, order)
        value += survey.gains[target] + weights[entry]
    return value


@kernel
def line_value(weights: Weights, survey: Survey, line: int) -> float:
    if line >= SIZE and survey.unseen > COLUMNS_COUNT_FROM:
        return np.float32(0)
    cards = rules.line_of(survey.grid, line)
    value = weights[features.hand_entry(survey, line, hand_of(cards))]
    if line < SIZE:
        value += weights[features.ranks_entry(survey, cards)]
        value += weights[features.suits_entry(survey, cards)]
    return value


@kernel
def copy_grid(survey: Survey, table: rules.Table) -> None:
    for cell in range(CELLS):
        survey.grid[cell] = table.grid[cell]


@kernel
def slide_targets(weights: Weights, shapes: Shapes, survey: Survey, arrow: int) -> float:
    """Appraise all targets after a push at `arrow`, or as they stand if that is `ARROWS`."""
    value = np.float32(0)
    for index in range(survey.living):
        target = survey.targets[index]
        key = survey.keys[target] if arrow == ARROWS else pushed(survey.keys[target], arrow)
        survey.new_keys[target] = key
        survey.worth[target] = appraise(weights, shapes, survey, target, key)
        value += survey.worth[target]
    return value


@kernel
def move_card(weights: Weights, shapes: Shapes, survey: Survey, card: int, move: int) -> float:
    """Appraise a card's targets with `move` added to their keys; return the change in worth."""
    change = np.float32(0)
    for index in range(CARD_TARGETS.shape[1]):
        target = CARD_TARGETS[np.uint8(card), index]
        if target < TARGETS and kind_of(target, survey.keys[target]) != DEAD:
            key = survey.new_keys[target] + move
            change += appraise(weights, shapes, survey, target, key) - survey.worth[target]
    return change


@kernel
def standing_value(weights: Weights, shapes: Shapes, survey: Survey, table: rules.Table) -> float:
    """The value of a surveyed table, but for its reserves."""
    value = slide_targets(weights, shapes, survey, ARROWS) + chosen_value(weights, survey)
    copy_grid(survey, table)
    for line in range(LINES):
        survey.line_values[line] = line_value(weights, survey, line)
        value += survey.line_values[line]
    return value


@kernel
def rate_plays(
    weights: Weights, shapes: Shapes, survey: Survey, table: rules.Table, ratings: Ratings
) -> None:
    """Give each legal action the value of the table after it, before the next card shows."""
    for action in range(ACTIONS):
        ratings[action] = UNRATED
    take_survey(survey, table)
    standing = standing_value(weights, shapes, survey, table)
    if survey.unused > 0:
        entry = features.reserves_entry(survey, survey.held, survey.unused - 1)
        ratings[TO_RESERVE] = standing + weights[entry]
    unchanged = weights[features.reserves_entry(survey, survey.held - 1, survey.unused)]
    for line in range(LINES):
        unchanged += survey.line_values[line]
    for arrow in range(ARROWS):
        # All but the card that enters is the same for every source.
        common = unchanged + slide_targets(weights, shapes, survey, arrow)
        copy_grid(survey, table)
        rules.push(survey.grid, arrow, NO_CARD)
        for index in range(CHANGED_LINES.shape[1]):
            line = CHANGED_LINES[arrow, index]
            common -= survey.line_values[line]
            if index >= ENTRY_LINES:
                common += line_value(weights, survey, line)
        before = NO_CARD
        for source in range(1 + RESERVES):
            card = card_at(table, source)
            if card == NO_CARD:
                continue
            if before != NO_CARD:
                move_card(weights, shapes, survey, before, 0)
            before = survey.grid[ARROW_CELLS[arrow, 0]] = card
            value = common + move_card(weights, shapes, survey, card, ENTRY[arrow] - HELD)
            for index in range(ENTRY_LINES):
                value += line_value(weights, survey, CHANGED_LINES[arrow, index])
            ratings[push_action(source, arrow)] = value + chosen_value(weights, survey)


@kernel
def score_last_plays(survey: Survey, table: rules.Table, ratings: Ratings) -> None:
    """Give each play of the last stock card the final score that it leaves."""
    score = rules.score_of(table)
    if rules.first_unused_reserve(table) < RESERVES:
        ratings[TO_RESERVE] = score
    for arrow in range(ARROWS):
        copy_grid(survey, table)
        rules.push(survey.grid, arrow, table.in_hand)
        change = 0
        for index in range(ARROW_LINES.shape[1]):
            line = ARROW_LINES[arrow, index]
            change += POINTS[hand_of(rules.line_of(survey.grid, line))] - POINTS[table.hands[line]]
        ratings[push_action(FROM_STOCK, arrow)] = score + change
