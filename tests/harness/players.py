"""Players that steer a reference game: `player(game, plays, rng)` gives an action."""

from reference import poker_slide, spider
from reference.cards import rank


def at_random(game, plays, rng):
    return rng.choice(sorted(plays))


def careless(player, actions):
    """The player, but one action in ten is a random legal one, and one in thirty any at all."""

    def choose(game, plays, rng):
        luck = rng.random()
        if luck < 1 / 30:
            return rng.randrange(actions)
        return (at_random if luck < 2 / 15 else player)(game, plays, rng)

    return choose


def footing(cards_under, face_down, head):
    """How well a run lies: on its own suit, on another, on nothing, or out of order."""
    if not cards_under:
        return 0 if face_down else 1
    if rank(cards_under[-1]) != rank(head) + 1:
        return 0
    return 3 if spider.linked(cards_under[-1], head) else 2


def greedy_spider(game, plays, rng):
    """Give a run a better footing, high cards first; else deal, fill a column, or resign."""
    better, fillers = [], []
    for action, play in plays.items():
        if action < spider.DEAL:
            source, target, count = play
            left, head = game.up[source][:-count], game.up[source][-count]
            after = footing(game.up[target], game.down[target], head)
            if after > footing(left, game.down[source], head):
                better.append((after, rank(head), -len(game.down[source]), action))
            elif left and not game.up[target]:
                fillers.append(action)
    if better:
        return max(better)[-1]
    if spider.DEAL in plays:
        return spider.DEAL
    if game.stock:
        return rng.choice(fillers or sorted(plays))
    return spider.RESIGN


def dawdling_spider(game, plays, rng):
    """Move cards about for as long as the mask allows, leaving a column empty."""
    keeps_a_gap = [a for a in sorted(plays) if a < spider.DEAL and [] in game.after(*plays[a])]
    return rng.choice(keeps_a_gap or sorted(plays))


def greedy_poker_slide(game, plays, rng):
    """The push with the best score, or a reserve where every push loses points."""

    def score_after(action):
        if action == poker_slide.RESERVE:
            return game.score - 0.5
        source, side, line = plays[action]
        grid, _ = poker_slide.pushed(game.grid, game.card(source), side, line)
        return poker_slide.grid_score(grid)

    return max(plays, key=score_after)
