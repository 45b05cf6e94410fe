"""Poker Slide. `events` counts the rare things that happened, as in the Spider reference."""

from collections import Counter

from reference.cards import rank, suit

ACTIONS = 81
RESERVE = 80
UNUSED, SPENT = "unused", "spent"
POINTS = {
    "royal flush": 100,
    "straight flush": 75,
    "four of a kind": 50,
    "full house": 25,
    "flush": 20,
    "straight": 15,
    "three of a kind": 10,
    "two pair": 5,
    "one pair": 2,
    "nothing": 0,
}
ACE_HIGH = [1, 10, 11, 12, 13]
STRAIGHTS = [list(range(low, low + 5)) for low in range(1, 10)] + [ACE_HIGH]


def hand(cards):
    ranks = sorted(rank(card) for card in cards)
    shape = sorted(Counter(ranks).values(), reverse=True)
    flush = len({suit(card) for card in cards}) == 1
    holds = {
        "royal flush": flush and ranks == ACE_HIGH,
        "straight flush": flush and ranks in STRAIGHTS,
        "four of a kind": shape == [4, 1],
        "full house": shape == [3, 2],
        "flush": flush,
        "straight": ranks in STRAIGHTS,
        "three of a kind": shape == [3, 1, 1],
        "two pair": shape == [2, 2, 1],
        "one pair": shape == [2, 1, 1, 1],
        "nothing": True,
    }
    return max((name for name in holds if holds[name]), key=POINTS.get)


def cells(side, line):
    """The (row, column) of each cell that an arrow pushes through, from the arrow onwards."""
    steps = [0, 1, 2, 3, 4] if side in (0, 2) else [4, 3, 2, 1, 0]
    return [(line, step) if side in (0, 1) else (step, line) for step in steps]


def pushed(grid, card, side, line):
    """The grid after a card enters it, and the card that drops out."""
    grid = [list(row) for row in grid]
    for row, column in cells(side, line):
        grid[row][column], card = card, grid[row][column]
    return grid, card


def lines(grid):
    """The five rows, then the five columns."""
    return [list(row) for row in grid] + [list(column) for column in zip(*grid, strict=True)]


def grid_score(grid):
    return sum(POINTS[hand(line)] for line in lines(grid))


class PokerSlide:
    def __init__(self, deck, reward="points"):
        self.reward = reward
        self.grid = [deck[first : first + 5] for first in range(0, 25, 5)]
        self.stock = deck[25:]
        self.reserves = [UNUSED] * 3
        self.discards = []
        self.score = grid_score(self.grid)
        self.events = Counter()

    @property
    def ended(self):
        return not self.stock

    @property
    def won(self):
        return self.ended and self.score >= 150

    def plays(self):
        """Each legal action, and what it does."""
        if self.ended:
            return {}
        full = [i + 1 for i, held in enumerate(self.reserves) if held not in (UNUSED, SPENT)]
        plays = {
            source * 20 + side * 5 + line: (source, side, line)
            for source in [0, *full]
            for side in range(4)
            for line in range(5)
        }
        if UNUSED in self.reserves:
            plays[RESERVE] = "reserve"
        return plays

    def card(self, source):
        return self.reserves[source - 1] if source else self.stock[0]

    def total_reward(self):
        """A step's reward is the change in this."""
        return self.score if self.reward == "points" else int(self.won)

    def play(self, play):
        """Make a legal play, and return its reward."""
        before, score_before = self.total_reward(), self.score
        if play == "reserve":
            self.reserves[self.reserves.index(UNUSED)] = self.stock.pop(0)
            if self.ended:
                self.events["last card to a reserve"] += 1
        else:
            source, side, line = play
            self.grid, dropped = pushed(self.grid, self.card(source), side, line)
            self.discards.append(dropped)
            if source:
                self.reserves[source - 1] = SPENT
                self.events["play from a reserve"] += 1
            else:
                self.stock.pop(0)
        self.score = grid_score(self.grid)
        if self.score < score_before:
            self.events["score falls"] += 1
        if self.ended:
            self.events["win" if self.won else "loss"] += 1
        elif self.score >= 150:
            self.events["150 before the end"] += 1
        return self.total_reward() - before

    def unseen(self):
        return self.stock[1:]
