"""Someone who types moves, good and bad, and what the reference rules make of each."""

import copy

from harness import POKER_SLIDE
from harness.stacked import with_columns
from reference.poker_slide import PokerSlide
from reference.spider import Spider
from solitaire_envs import deck

# Runs to split and empty columns to split them into, which random play seldom reaches.
GAPS = with_columns("9S 8S 7S", "", "TH 9H", "")
SPIDER = GAPS.env_id


def typist_for(env_id, rng, **rules):
    """The deck, the moves that lead to the start, and a typist who sits there."""
    if env_id == POKER_SLIDE:
        cards = deck(env_id, rng.randrange(1000))
        return cards, [], PokerTypist(PokerSlide(cards), rng)
    game = Spider(GAPS.deck, **rules)
    for action in GAPS.actions:
        game.play(game.plays()[action])
    return GAPS.deck, [f"{action:02}" for action in GAPS.actions], SpiderTypist(game, rng)


class Typist:
    def __init__(self, game, rng):
        self.game, self.rng = game, rng

    def move(self, steps_left):
        """What is typed, and the actions that it must come to: none if it must be refused."""
        typed, actions = self.choose()
        game = copy.deepcopy(self.game)
        for action in actions:
            if action not in (plays := game.plays()) or len(actions) > steps_left:
                return typed, []
            game.play(plays[action])
        self.game = game
        return self.rng.choice([typed, typed.upper(), f" {typed.replace(' ', ', ')}"]), actions


class SpiderTypist(Typist):
    def choose(self):
        game, rng = self.game, self.rng
        if rng.random() < 0.06:
            return rng.choice([("d", [210]), ("resign", [211])])
        moves = game.legal_moves() or [(0, 0, 1)]
        splits = [move for move in moves if game.action_of(*move) is None]
        source, target, count = rng.choice(rng.choice([moves, splits or moves]))
        if rng.random() < 0.1:  # Spaces left out, so that a column has two digits.
            return rng.choice([f"{source}{target} {count}", f"{source} {target}{count}"]), []
        if rng.random() < 0.2:
            source, target, count = rng.randrange(11), rng.randrange(11), rng.randrange(4)
        if rng.random() < 0.6:
            return f"{source} {target} {count}", self.actions_for(source, target, count)
        most = max((move[2] for move in moves if move[:2] == (source, target)), default=0)
        gap = " " if max(source, target) > 9 else rng.choice([" ", ""])
        return f"{source}{gap}{target}", self.actions_for(source, target, most)

    def actions_for(self, source, target, count):
        game = self.game
        if (source, target, count) not in game.legal_moves():
            return []
        if (action := game.action_of(source, target, count)) is not None:
            return [action]
        leftmost = game.empty_columns()[0]
        return [game.action_of(source, leftmost, count), leftmost * 10 + target]


class PokerTypist(Typist):
    def choose(self):
        rng = self.rng
        if rng.random() < 0.15:
            return "k", [80]
        reserve = rng.choice([None, None, None, 0, 1, 2, 3, 4, 11])
        side, line = rng.randrange(4), rng.choice([0, 1, 2, 3, 4, 5, 10])
        typed = f"{'' if reserve is None else reserve} {'lrtb'[side]}{line}"
        exists = reserve in (None, 1, 2, 3) and line < 5
        return typed.strip(), [(reserve or 0) * 20 + side * 5 + line] * exists
