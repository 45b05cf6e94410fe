"""Which games a record holds, and what about them a reader of its results should know."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from solitaire_agents.records.lines import GameRecord, Header
from solitaire_envs.for_agents import DEAL_SETS

_NO_SET = "other"
_SET_WORDS = {"train": "training", _NO_SET: "unreserved"}


@dataclass(frozen=True)
class DealSpan:
    """The games on one set of deals.

    Attributes:
        games: how many there are, repeats included.
        first: the lowest deal number.
        last: the highest.
    """

    games: int
    first: int
    last: int


@dataclass(frozen=True)
class Coverage:
    """What a record's results cover.

    Attributes:
        games: how many games it holds.
        wins: how many of them were won.
        deals: the games on `"test"`, `"validation"`, `"train"` and `"other"` deals, if any.
        decks: the games on given decks.
        missing: the deals that have no game, between the first and the last of each set.
        repeated: the games whose deal or deck another game has already.
        assisted: the games in which a person took a move back or had help.
        open_cards: whether the observations held the hidden cards.
        warnings: a sentence for each way in which it differs from one fair, unassisted game on
            each test deal from the first up.
    """

    games: int
    wins: int
    deals: dict[str, DealSpan]
    decks: int
    missing: int
    repeated: int
    assisted: int
    open_cards: bool
    warnings: list[str]


def set_of(deal: int) -> str:
    """The name of the set that a deal number lies in."""
    sets = (name for name, (first, count) in DEAL_SETS.items() if first <= deal < first + count)
    return next(sets, _NO_SET)


def deals_text(deals: Mapping[str, DealSpan], decks: int) -> str:
    """Such as `test deals 0 to 99 and a given deck`."""
    parts = [
        f"{_SET_WORDS.get(name, name)} "
        + (f"deal {span.last}" if span.first == span.last else f"deals {span.first} to {span.last}")
        for name, span in deals.items()
    ]
    if decks:
        parts.append("a given deck" if decks == 1 else f"{decks:,} given decks")
    return " and ".join(parts)


class GameCounter:
    """Counts games as they stream by. Consecutive deals take the memory of one."""

    def __init__(self, header: Header) -> None:
        self._open_cards = header.open_cards
        self._runs: dict[str, list[range]] = defaultdict(list)  # Of deal numbers, by set.
        self._decks: Counter[tuple[str, ...] | None] = Counter()
        self._games = self._wins = self._assisted = 0

    def add(self, game: GameRecord) -> None:
        self._games += 1
        self._wins += game.won
        self._assisted += game.assisted
        if game.deal is None:
            self._decks[game.deck] += 1
            return
        runs = self._runs[set_of(game.deal)]
        first = runs.pop().start if runs and runs[-1].stop == game.deal else game.deal
        runs.append(range(first, game.deal + 1))

    def coverage(self) -> Coverage:
        deals, gaps, repeats = {}, [], []
        for name, runs in self._runs.items():
            runs.sort(key=lambda run: run.start)
            stop = runs[0].start
            for run in runs:
                gaps.append(range(stop, run.start))
                repeats.append(range(run.start, min(stop, run.stop)))
                stop = max(stop, run.stop)
            deals[name] = DealSpan(sum(map(len, runs)), runs[0].start, stop - 1)
        return Coverage(
            games=self._games,
            wins=self._wins,
            deals=deals,
            decks=self._decks.total(),
            missing=sum(map(len, gaps)),
            repeated=sum(map(len, repeats)) + self._decks.total() - len(self._decks),
            assisted=self._assisted,
            open_cards=self._open_cards,
            warnings=list(self._warnings(deals, gaps, repeats)),
        )

    def _warnings(
        self, deals: Mapping[str, DealSpan], gaps: list[range], repeats: list[range]
    ) -> Iterator[str]:
        if not self._games:
            yield "It has no games."
        if any(gaps):
            yield f"Deals are missing, so games may have been cut out: {_some_deals(gaps)}."
        if "test" in deals and deals["test"].first != DEAL_SETS["test"][0]:
            yield f"The test deals before {deals['test'].first} are missing."
        if any(repeats):
            yield f"Games repeat a deal: {_some_deals(repeats)}."
        if again := self._decks.total() - len(self._decks):
            yield f"Games repeat a deck: {again:,}."
        if self._assisted:
            yield f"Games were assisted: {self._assisted:,}."
        for name, span in deals.items():
            if name != "test":
                kind = _SET_WORDS.get(name, name)
                yield f"Games are on {kind} deals, not test deals: {span.games:,}."
        if self._decks:
            yield f"Games are on given decks, not test deals: {self._decks.total():,}."
        if self._open_cards:
            yield "The cards were open, so this is not fair play."


def _some_deals(runs: list[range]) -> str:
    return f"{sum(map(len, runs)):,}, the first being deal {min(run.start for run in runs if run)}"
