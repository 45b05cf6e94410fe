"""A line of five cards as a row for the network: what it holds and what it could become."""

import numpy as np

from solitaire_agents.baselines.bits import EVERY_CARD, SPADES, bit, has
from solitaire_agents.learning.features import feature
from solitaire_envs.cards import ACE, KING, ONE_RANK
from solitaire_envs.compiled import Record, count_bits, field, kernel
from solitaire_envs.poker_slide import hands
from solitaire_envs.poker_slide.actions import SIZE

# An out is a card still to be played that the line needs; a loose end is a card that one push
# drops at no loss; a draw is a straight flush whose missing cards are all outs.


class LineRow(Record):
    is_row: float = feature(1)
    outer: float = feature(1)
    middle: float = feature(1)
    points: float = feature(50)
    pairs: float = feature(1)
    three: float = feature(1)
    four: float = feature(1)
    straight: float = feature(1)
    flush: float = feature(1)
    single_outs: float = feature(4)
    pair_outs: float = feature(2)
    pair_can_be_four: float = feature(1)
    pair_in_grid: float = feature(2)
    three_outs: float = feature(1)
    three_in_grid: float = feature(1)
    three_held: float = feature(1)
    loose_rank_ends: float = feature(1)
    loose_rank_seconds: float = feature(1)
    three_of_suit: float = feature(1)
    four_of_suit: float = feature(1)
    suit_outs: float = feature(6)
    loose_suit_ends: float = feature(1)
    draws_of_two: float = feature(1)
    draws_of_three: float = feature(1)
    draws_of_four: float = feature(1)
    royal_draw: float = feature(3)
    blocked_of_three: float = feature(1)
    blocked_of_four: float = feature(1)
    draw_held: float = feature(1)
    loose_draw_ends: float = feature(1)


class Outside(Record):
    """What is known of the cards outside the grid, as sets with a bit for each card."""

    outs: int = field(np.int64)  # Still to be played: unseen or held.
    held: int = field(np.int64)  # In hand or in a reserve.
    discarded: int = field(np.int64)


ALL_SUITS = 0b1111
ACES = ALL_SUITS << ACE * ONE_RANK
# A straight flush goes by the bit of its lowest card, from an ace to a ten.
LOWEST_CARDS = (1 << (KING - 2) * ONE_RANK) - (1 << ACE * ONE_RANK)
ROYALS = ALL_SUITS << (KING - 3) * ONE_RANK


@kernel
def tally(a: int, b: int, c: int, d: int, e: int) -> tuple[int, int, int, int]:
    """The bits that are set in exactly two, three, four and five of the arguments."""
    odd, carry = a ^ b ^ c, a & b | c & (a ^ b)
    ones, other_carry = odd ^ d ^ e, odd & d | e & (odd ^ d)
    twos, fours = carry ^ other_carry, carry & other_carry
    return twos & ~ones, twos & ones, fours & ~ones, fours & ones


@kernel
def straight_flushes(cards: int) -> tuple[int, int, int, int]:
    """The straight flushes that have two, three, four and five of these cards."""
    cards |= (cards & ACES) << KING * ONE_RANK
    two, three, four, five = tally(
        cards,
        cards >> ONE_RANK,
        cards >> 2 * ONE_RANK,
        cards >> 3 * ONE_RANK,
        cards >> 4 * ONE_RANK,
    )
    return two & LOWEST_CARDS, three & LOWEST_CARDS, four & LOWEST_CARDS, five & LOWEST_CARDS


@kernel
def cards_of(flushes: int) -> int:
    """Every card of these straight flushes."""
    cards = 0
    for above in range(SIZE):
        cards |= flushes << above * ONE_RANK
    return cards | cards >> KING * ONE_RANK & ACES


@kernel
def write_ranks(row: LineRow, cards: tuple[int, ...], own: int, outside: Outside) -> None:
    pairs, three, four, _ = tally(
        own & SPADES, own >> 1 & SPADES, own >> 2 & SPADES, own >> 3 & SPADES, 0
    )
    ranks = (own | own >> 1 | own >> 2 | own >> 3) & SPADES
    row.pairs, row.three, row.four = count_bits(pairs), three != 0, four != 0
    # From here on, a rank stands for its four cards.
    matched = (pairs | three | four) * ALL_SUITS
    singles, pairs, three = ranks * ALL_SUITS & ~matched, pairs * ALL_SUITS, three * ALL_SUITS
    outs = outside.outs & ~own
    in_grid = ~(outside.outs | outside.discarded | own)
    row.single_outs, row.pair_outs = count_bits(singles & outs), count_bits(pairs & outs)
    whole = pairs & (own | outs)
    row.pair_can_be_four = count_bits(whole & whole >> 1 & whole >> 2 & whole >> 3 & SPADES)
    row.pair_in_grid = count_bits(pairs & in_grid)
    row.three_outs, row.three_in_grid = three & outs != 0, three & in_grid != 0
    row.three_held = three & outs & outside.held != 0
    first, second, _, fourth, fifth = cards
    loose = singles * (matched != 0)
    row.loose_rank_ends = has(loose, first) + has(loose, fifth)
    row.loose_rank_seconds = has(loose, first) * has(loose, second)
    row.loose_rank_seconds += has(loose, fifth) * has(loose, fourth)


@kernel
def write_suits(row: LineRow, cards: tuple[int, ...], own: int, outside: Outside) -> None:
    long_suit = 0
    for suit in range(4):
        long_suit |= (SPADES << suit) * (count_bits(own & SPADES << suit) >= 3)
    suited, ends = count_bits(own & long_suit), bit(cards[0]) | bit(cards[SIZE - 1])
    row.three_of_suit, row.four_of_suit = suited == 3, suited == 4
    row.suit_outs = count_bits(outside.outs & ~own & long_suit)
    row.loose_suit_ends = count_bits(ends & ~long_suit) * (suited > 0)

    two, three, four, _ = straight_flushes(own)
    draws = straight_flushes(own | outside.outs)[3]
    blocked = straight_flushes(~outside.discarded & EVERY_CARD)[3] & ~draws
    row.draws_of_two = count_bits(two & draws)
    row.draws_of_three, row.blocked_of_three = (
        count_bits(three & draws),
        count_bits(three & blocked),
    )
    row.draws_of_four, row.blocked_of_four = count_bits(four & draws), count_bits(four & blocked)
    royals = draws & ROYALS
    row.royal_draw = 2 * (two & royals != 0) + 3 * (three & royals != 0) + 4 * (four & royals != 0)
    wanted = cards_of(draws & (four if four & draws else three))
    row.draw_held = count_bits(wanted & ~own & outside.held)
    row.loose_draw_ends = count_bits(ends & ~wanted) * (wanted != 0)


@kernel
def write_line(row: LineRow, cards: tuple[int, ...], line: int, outside: Outside) -> None:
    a, b, c, d, e = cards
    own = bit(a) | bit(b) | bit(c) | bit(d) | bit(e)
    hand = hands.hand_of((a, b, c, d, e))
    # Good play builds hands one way and feeds them from the other, so the two must be told apart.
    row.is_row = 1 if line < SIZE else -1
    # Every push across an outer line puts the new card into it.
    from_middle = abs(line % SIZE - SIZE // 2)
    row.outer, row.middle = from_middle == SIZE // 2, from_middle == 0
    row.points = hands.POINTS[hand]
    row.straight = (hand == hands.STRAIGHT) | (hand >= hands.STRAIGHT_FLUSH)
    row.flush = (hand == hands.FLUSH) | (hand >= hands.STRAIGHT_FLUSH)
    write_ranks(row, cards, own, outside)
    write_suits(row, cards, own, outside)
