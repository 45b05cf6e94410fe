"""Stacked decks, and the actions that lead from them to positions that chance seldom reaches."""

import random
from collections import Counter

from harness import POKER_SLIDE
from harness.match import Match
from reference.cards import PACKS, RANKS
from reference.spider import DEAL


def filled(env_id, places):
    """A deck with the given cards at their places, and the rest of the pack shuffled between."""
    pack, chosen = Counter(PACKS[env_id]), Counter(places.values())
    assert chosen <= pack, f"{env_id} lacks {chosen - pack}"
    rest = list((pack - chosen).elements())
    random.Random(0).shuffle(rest)
    return [places.get(place) or rest.pop() for place in range(pack.total())]


def descending(suit, high="K", low="A"):
    return [rank + suit for rank in RANKS[RANKS.index(low) : RANKS.index(high) + 1]][::-1]


class Script:
    """A Spider game written forwards: a card of the deck is chosen when the play first needs it."""

    def __init__(self, env_id="Spider-4Suit-v0"):
        self.env_id = env_id
        self.columns = [list(range(column, 54, 10)) for column in range(10)]
        self.stock = list(range(54, 104))
        self.places = {}
        self.actions = []

    @property
    def deck(self):
        return filled(self.env_id, self.places)

    def match(self, **arguments):
        return Match(self.env_id, self.deck, **arguments).follow(self.actions)

    def show(self, column, card):
        """Choose the column's last card."""
        assert self.places.setdefault(self.columns[column][-1], card) == card

    def build(self, target, cards, sources):
        """Make `cards` the end of the target, fetching each from the tallest of the sources."""
        self.show(target, cards[0])
        for card in cards[1:]:
            source = max(set(sources) - {target}, key=lambda column: len(self.columns[column]))
            self.show(source, card)
            self.columns[target].append(self.columns[source].pop())
            self.actions.append(source * 10 + target)

    def complete(self, suit):
        target = min((c for c in range(10) if self.columns[c]), key=lambda c: len(self.columns[c]))
        self.build(target, descending(suit), range(10))
        del self.columns[target][-13:]

    def deal(self, cards=()):
        for column in self.columns:
            column.append(self.stock.pop(0))
        for column, card in enumerate(cards):
            self.show(column, card)
        self.actions.append(DEAL)


def with_columns(*columns, env_id="Spider-4Suit-v0"):
    """A script whose first columns, at most four, end with these cards; "" is an empty one."""
    script = Script(env_id)
    dumps = zip((4, 5), reversed(suits_of_the_runs(env_id)[-2:]), strict=True)
    for column, cards in enumerate(columns):
        if cards:
            script.build(column, cards.split(), sources=range(6, 10))
        else:
            dump, suit = next(dumps)
            script.build(dump, descending(suit, low="7"), sources=[column])
    return script


def position(columns, env_id="Spider-4Suit-v0", **arguments):
    """A Spider match in the position of `with_columns`."""
    return with_columns(*columns, env_id=env_id).match(**arguments)


def suits_of_the_runs(env_id):
    return [card[1] for card in PACKS[env_id] if card[0] == "K"]


def two_cards_left(env_id):
    """Four foundations before the first deal."""
    script = Script(env_id)
    for suit in suits_of_the_runs(env_id)[:4]:
        script.complete(suit)
    return script


def spider_win(env_id):
    """It deals with 2, 12, 9, 6 and 3 cards in the columns."""
    script = two_cards_left(env_id)
    script.deal()
    for suit in suits_of_the_runs(env_id)[4:]:
        script.deal()
        script.complete(suit)
    return script


def dead_end(env_id):
    script = Script(env_id)
    for _ in range(4):
        script.deal()
    script.deal(["K" + suit for suit in suits_of_the_runs(env_id)] + ["AS", "AS"])
    return script


def three_foundations_from_a_deal(env_id):
    script = Script(env_id)
    suits = suits_of_the_runs(env_id)[:3]
    script.deal()
    for column, suit in enumerate(suits):
        script.build(column, descending(suit, low="2"), sources=range(3, 10))
    script.deal(["A" + suit for suit in suits])
    return script


def twelve_loose_cards(env_id):
    """King to two of spades over ten columns, with stock left: thousands of quiet positions."""
    script = two_cards_left(env_id)
    cards = descending("S", low="2")
    for place in [place for column in script.columns for place in column]:
        script.places[place] = cards.pop(0)
    script.deal(cards)
    return script


def tallest_column():
    """Column 0 gets a king at the start and from each deal, and queen to ace of another suit."""
    script = Script()
    for stretch, (king, suit) in enumerate(["SH", "HD", "DC", "CS", "SH", "HD"]):
        if stretch:
            script.deal()
        script.build(0, ["K" + king, *descending(suit, high="Q")], sources=range(10))
    return script


def ending_in(rows):
    """A Poker Slide deck, and 27 pushes from the right after which the grid has these rows."""
    cards = " ".join(rows).split()
    deck = filled(POKER_SLIDE, dict(enumerate(cards, 27)))
    return deck, [5, 5, *(5 + place // 5 for place in range(25))]


def starting_with(rows, stock=""):
    """A Poker Slide deck that deals these first rows and this stock."""
    places = dict(enumerate(" ".join(rows).split())) | dict(enumerate(stock.split(), 25))
    return filled(POKER_SLIDE, places)


# A royal flush and four of a kind; and a royal flush, a full house, a flush and two pairs.
GRID_OF_150 = [
    "TS JS QS KS AS",
    "2S 2H 2D 2C 9H",
    "3H 4D 6C 8H JD",
    "5D 7C 9C QH KC",
    "8C TD 4H 6D 3C",
]
GRID_OF_149 = [
    "TS JS QS KS AS",
    "2S 2H 2D 9C 9H",
    "3H 4H 6H 8H JH",
    "5D 5C 7C QH KC",
    "8C 8D 4D 6D 3C",
]


def winning_game(env_id):
    """A deck, and the actions that win it."""
    if env_id == POKER_SLIDE:
        return ending_in(GRID_OF_150)
    script = spider_win(env_id)
    return script.deck, script.actions
