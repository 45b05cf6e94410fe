"""What a Spider player sees, as the layouts `FEATURES` and `CARDS`."""

from solitaire_envs.cards import FACE_DOWN, KING, LAST_CARD, NO_CARD, ONE_RANK, rank_index, suit_of
from solitaire_envs.compiled import as_index, kernel
from solitaire_envs.core.intrinsics import copy, fill
from solitaire_envs.game import Record
from solitaire_envs.layout import Field, Layout
from solitaire_envs.spider.actions import COLUMNS
from solitaire_envs.spider.column import MOST_FACE_DOWN, TALLEST
from solitaire_envs.spider.rules import DEALS, FOUNDATIONS

MOST_BURIED = 12  # Larger counts are cut to this, so that no feature dwarfs the others.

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
    Field("buried", (COLUMNS,), MOST_BURIED),  # Face-up cards under the ordered ones.
    Field("face_down", (COLUMNS,), MOST_FACE_DOWN),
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


@kernel
def write_features(state: Record, features: Record) -> None:
    table = state.table
    for index in range(COLUMNS):
        column = table.columns[index]
        height, face_down, last = column.height, column.face_down, column.last
        run, ordered = column.run, column.ordered
        if height == 0:
            features.empty[index] = 1
            continue
        features.last_rank[index, rank_index(last)] = 1
        features.last_suit[index, suit_of(last)] = 1
        features.head_rank[index, rank_index(last + (run - 1) * ONE_RANK)] = 1
        features.run_length[index] = run
        features.ordered_length[index] = ordered
        features.face_down[index] = face_down
        buried = height - face_down - ordered
        # Not `min`, which numba would compile as a function of its own on first use.
        features.buried[index] = buried if buried < MOST_BURIED else MOST_BURIED
        # Where no card shows, a 0 is written for the last card instead: a branch costs more.
        shows = height - run > face_down
        under = column.cards[as_index(height - 1 - run * shows)]
        features.under_rank[index, rank_index(under)] = shows
        features.under_suit[index, suit_of(under)] = shows
        features.turns_up[index] = (face_down > 0) & (not shows)
        blocked = column.cards[as_index(height - 1 - ordered * (buried > 0))]
        features.blocked_rank[index, rank_index(blocked)] = buried > 0
    features.deals_left[table.deals_left] = 1
    copy(table.foundations, features.foundations)
    copy(table.unseen, features.unseen)


@kernel
def write_cards(state: Record, cards: Record) -> None:
    table = state.table
    for index in range(COLUMNS):
        column = table.columns[index]
        shown = cards.columns[index]
        # Whole columns, then covered: work of a fixed length costs less than a loop over the cards.
        copy(column.cards, shown)
        fill(shown[column.height :], NO_CARD)
        for place in range(MOST_FACE_DOWN):
            shown[place] = FACE_DOWN if place < column.face_down else shown[place]
    cards.deals_left = table.deals_left
    copy(table.foundations, cards.foundations)
