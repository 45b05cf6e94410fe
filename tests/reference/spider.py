"""Spider. `events` counts the rare things that happened, so that a test can prove it met them."""

from collections import Counter
from itertools import pairwise

from reference.cards import rank, suit

ACTIONS = 212
SPLIT, DEAL, RESIGN = 100, 210, 211
QUIET_MOVE_LIMIT = 256


def linked(upper, lower):
    return suit(upper) == suit(lower) and rank(upper) == rank(lower) + 1


class Spider:
    def __init__(self, deck, reward="foundations", no_repeats=False, deal_on_empty=False):
        self.reward = reward
        self.no_repeats = no_repeats
        self.deal_on_empty = deal_on_empty
        columns = [deck[column:54:10] for column in range(10)]
        self.down = [column[:-1] for column in columns]
        self.up = [column[-1:] for column in columns]
        self.stock = deck[54:]
        self.foundations = []
        self.moves = 0
        self.resigned = False
        self.met = [self.position(self.up)]
        self.events = Counter()

    def position(self, up):
        """What `no_repeats` compares: visible cards and face-down counts, in any column order."""
        return sorted((len(down), tuple(cards)) for down, cards in zip(self.down, up, strict=True))

    def run(self, column):
        cards = self.up[column]
        length = min(1, len(cards))
        while length < len(cards) and linked(cards[-length - 1], cards[-length]):
            length += 1
        return cards[len(cards) - length :]

    def empty_columns(self):
        return [column for column in range(10) if not self.up[column]]

    def cards_in_columns(self):
        return sum(len(cards) for cards in self.down + self.up)

    def legal_moves(self):
        """Every (source, target, count) that the rules allow."""
        moves = []
        for source in range(10):
            run = self.run(source)
            for count in range(1, len(run) + 1):
                wanted = rank(run[-count]) + 1
                for target, cards in enumerate(self.up):
                    if target != source and (not cards or rank(cards[-1]) == wanted):
                        moves.append((source, target, count))
        return moves

    def can_deal(self):
        blocked = self.empty_columns() and self.cards_in_columns() >= 10
        return bool(self.stock) and (self.deal_on_empty or not blocked)

    def action_of(self, source, target, count):
        """The action for a move; None for a split to an empty column that is not the leftmost."""
        if self.up[target] or count == len(self.run(source)):
            return source * 10 + target
        if target == self.empty_columns()[0]:
            return SPLIT + source * 11 + count - 1
        return None

    def after(self, source, target, count):
        """The face-up cards after a move, before anything turns up or is removed."""
        up = list(self.up)
        up[target] = up[target] + up[source][-count:]
        up[source] = up[source][:-count]
        return up

    def repeats(self, move):
        return len(self.met) > QUIET_MOVE_LIMIT or self.position(self.after(*move)) in self.met

    def plays(self):
        """Each legal action, and what it does."""
        if self.ended:
            return {}
        plays = {
            self.action_of(*move): move
            for move in self.legal_moves()
            if not (self.no_repeats and self.repeats(move))
        }
        plays.pop(None, None)
        if self.can_deal():
            plays[DEAL] = "deal"
        if not self.stock or not plays:
            plays[RESIGN] = "resign"
        return plays

    @property
    def score(self):
        return len(self.foundations)

    @property
    def won(self):
        return len(self.foundations) == 8

    @property
    def ended(self):
        return self.won or self.resigned or (not self.stock and not self.legal_moves())

    def total_reward(self):
        """A step's reward is the change in this."""
        if self.reward == "foundations":
            return self.score
        if self.reward == "win":
            return int(self.won)
        if self.reward == "points":
            return 500 - self.moves + 100 * self.score
        turned_up = 44 - sum(len(cards) for cards in self.down)
        links = sum(linked(*pair) for cards in self.up for pair in pairwise(cards))
        return self.score + turned_up / 8 + (links + 12 * self.score) / 16

    def play(self, play):
        """Make a legal play, and return its reward."""
        before = self.total_reward()
        if play == "resign":
            self.resigned = True
            self.events["resignation with stock left" if self.stock else "resignation"] += 1
        elif play == "deal":
            self.deal()
        else:
            self.move(*play)
        if self.ended and not self.resigned:
            self.events["win" if self.won else "dead end"] += 1
        return self.total_reward() - before

    def deal(self):
        if self.empty_columns():
            few = self.cards_in_columns() < 10
            self.events["deal with fewer than ten cards" if few else "deal on empty"] += 1
        for column in range(10):
            self.up[column] = self.up[column] + [self.stock.pop(0)]
        score = self.score
        self.settle()
        if self.score > score + 1:
            self.events["several foundations from one deal"] += 1
        self.met = [self.position(self.up)]

    def move(self, source, target, count):
        if count < len(self.run(source)):
            self.events["split onto a card" if self.up[target] else "split to an empty column"] += 1
        self.moves += 1
        self.up = self.after(source, target, count)
        if self.settle():
            self.met = []
        self.met.append(self.position(self.up))
        if self.no_repeats and len(self.met) > QUIET_MOVE_LIMIT:
            self.events["quiet move limit"] += 1

    def settle(self):
        """Remove complete runs and turn cards up. Say whether either happened."""
        changed = False
        for column in range(10):
            complete = len(self.run(column)) == 13
            if complete:
                self.foundations.append(self.up[column][-13:])
                self.up[column] = self.up[column][:-13]
                changed = True
            if self.down[column] and not self.up[column]:
                self.up[column] = [self.down[column].pop()]
                changed = True
                if complete:
                    self.events["foundation turns a card up"] += 1
        return changed

    def unseen(self):
        return [card for cards in self.down for card in cards] + self.stock
