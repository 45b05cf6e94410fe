"""SplitMix64 and Fisher–Yates on Python's own integers."""

from reference.cards import PACKS


def splitmix64(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


def below(stream, bound):
    whole_laps = 2**64 - 2**64 % bound
    return next(bits % bound for bits in stream if bits < whole_laps)


def deck(env_id, deal):
    cards, stream = list(PACKS[env_id]), splitmix64(deal)
    for place in reversed(range(1, len(cards))):
        other = below(stream, place + 1)
        cards[place], cards[other] = cards[other], cards[place]
    return cards
