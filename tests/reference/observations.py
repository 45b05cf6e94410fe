"""Every field of both observation types, worked out from a reference game."""

from collections import Counter

from reference.cards import RANKS, SUITS, rank, suit
from reference.poker_slide import POINTS, SPENT, UNUSED, hand, lines

FACE_DOWN = 1
HANDS = sorted(POINTS, key=POINTS.get)


def code(card):
    return 4 * rank(card) + SUITS.index(suit(card)) if card else 0


def one_hot(value, choices):
    return [int(value == choice) for choice in choices]


def ranks_of(cards):
    return [one_hot(card and card[0], RANKS) for card in cards]


def suits_of(cards):
    return [one_hot(card and card[1], SUITS) for card in cards]


def by_rank_and_suit(cards):
    counts = Counter(cards)
    return [[counts[r + s] for s in SUITS] for r in RANKS]


def from_end(cards, count):
    """The card under the last `count`, if there is one."""
    return cards[-count - 1] if count < len(cards) else None


def ordered_length(cards):
    length = min(1, len(cards))
    while length < len(cards) and rank(cards[-length - 1]) == rank(cards[-length]) + 1:
        length += 1
    return length


def foundations_by_suit(game):
    return [sum(suit(run[0]) == s for run in game.foundations) for s in SUITS]


def spider_cards(game):
    columns = [
        [FACE_DOWN] * len(down) + [code(card) for card in up]
        for down, up in zip(game.down, game.up, strict=True)
    ]
    return {
        "columns": [column + [0] * (83 - len(column)) for column in columns],
        "deals_left": len(game.stock) // 10,
        "foundations": foundations_by_suit(game),
    }


def spider_features(game):
    up, down, columns = game.up, game.down, range(10)
    runs = [game.run(c) for c in columns]
    ordered = [ordered_length(cards) for cards in up]
    last = [from_end(cards, 0) for cards in up]
    under = [from_end(up[c], len(runs[c])) for c in columns]
    return {
        "last_rank": ranks_of(last),
        "last_suit": suits_of(last),
        "head_rank": ranks_of(run[0] if run else None for run in runs),
        "under_rank": ranks_of(under),
        "under_suit": suits_of(under),
        "blocked_rank": ranks_of(from_end(up[c], ordered[c]) for c in columns),
        "run_length": [len(run) for run in runs],
        "ordered_length": ordered,
        "buried": [min(len(up[c]) - ordered[c], 12) for c in columns],
        "face_down": [len(cards) for cards in down],
        "turns_up": [int(bool(down[c]) and runs[c] == up[c]) for c in columns],
        "empty": [int(not cards) for cards in up],
        "deals_left": one_hot(len(game.stock) // 10, range(6)),
        "foundations": foundations_by_suit(game),
        "unseen": by_rank_and_suit(game.unseen()),
    }


def reserve_cards(game):
    return [None if held in (UNUSED, SPENT) else held for held in game.reserves]


def reserve_states(game):
    return [{UNUSED: 0, SPENT: 2}.get(held, 1) for held in game.reserves]


def in_hand(game):
    return game.stock[0] if game.stock else None


def poker_slide_cards(game):
    return {
        "grid": [[code(card) for card in row] for row in game.grid],
        "hand": code(in_hand(game)),
        "reserves": [code(card) for card in reserve_cards(game)],
        "reserve_state": reserve_states(game),
        "turns_left": len(game.stock),
        "discarded": by_rank_and_suit(game.discards),
    }


def poker_slide_features(game):
    return {
        "grid_rank": [ranks_of(row) for row in game.grid],
        "grid_suit": [suits_of(row) for row in game.grid],
        "hand_rank": ranks_of([in_hand(game)])[0],
        "hand_suit": suits_of([in_hand(game)])[0],
        "reserve_rank": ranks_of(reserve_cards(game)),
        "reserve_suit": suits_of(reserve_cards(game)),
        "reserve_state": [one_hot(state, range(3)) for state in reserve_states(game)],
        "line_hand": [one_hot(hand(line), HANDS) for line in lines(game.grid)],
        "turns_left": [int(turn < len(game.stock)) for turn in range(27)],
        "unseen": by_rank_and_suit(game.unseen()),
    }


SPIDER = {"features": spider_features, "cards": spider_cards}
POKER_SLIDE = {"features": poker_slide_features, "cards": poker_slide_cards}
