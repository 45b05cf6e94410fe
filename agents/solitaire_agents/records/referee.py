"""From a game's actions to its result, and the check that a record's results are true."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from solitaire_agents.records.coverage import Coverage, GameCounter
from solitaire_agents.records.files import FilePath, placed_games, read_header
from solitaire_agents.records.lines import UNFINISHED, GameRecord, Header
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import load_game


class VerificationError(InputError):
    """A result in a record does not follow from its actions."""


def result_of(
    header: Header, actions: Sequence[int], score: int, over: bool, won: bool
) -> tuple[int, str]:
    """The score that counts and the ending, from what the env reports after the last action."""
    game = _game_of(header.env_id)
    if won:
        end = "won"
    elif over:
        end = "resigned" if actions and actions[-1] == game.resign else "lost"
    else:
        out_of_steps = len(actions) == header.env_kwargs["max_episode_steps"]
        end = "truncated" if out_of_steps else "abandoned"
    forfeit = end in UNFINISHED and game.score_can_fall
    return 0 if forfeit else score, end


# Each game is asked once, since an evaluation ends thousands of games a second.
_game_of = functools.cache(load_game)


class Referee:
    """Plays actions under a header's rules."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._env = header.make_env()

    def judge(
        self,
        actions: Sequence[int],
        deal: int | None = None,
        deck: str | Sequence[str] | None = None,
        assisted: bool = False,
    ) -> GameRecord:
        """The record of the game that these actions make of the deal or the deck."""
        from solitaire_envs.for_agents import tidy_deck  # Loads numba.

        if (deal is None) == (deck is None):
            raise InputError("a game has either a deal or a deck; give one of them")
        cards = None if deck is None else tuple(tidy_deck(self._header.env_id, deck))
        _, info = self._env.reset(options={"deal": deal} if cards is None else {"deck": cards})
        over = truncated = False
        for played, action in enumerate(actions):
            if over or truncated:
                raise InputError(f"the game ends after {played} of its {len(actions)} actions")
            _, _, over, truncated, info = self._env.step(action)
        score, end = result_of(self._header, actions, info["score"], over, info["is_success"])
        number = info["deal"] if cards is None else None
        return GameRecord(number, cards, list(map(int, actions)), score, end, assisted)

    def check(self, claim: GameRecord, place: str) -> GameRecord:
        """The game, with its deck in one spelling, if its result follows from its actions.

        Otherwise it raises a `VerificationError` that begins with `place`.
        """
        try:
            truth = self.judge(claim.actions, claim.deal, claim.deck, claim.assisted)
        except InputError as error:
            raise VerificationError(f"{place} ({claim.label}): {error}") from None
        if (claim.score, claim.end) != (truth.score, truth.end):
            raise VerificationError(
                f"{place} ({claim.label}) claims score {claim.score}, {claim.end}, "
                f"but its actions give score {truth.score}, {truth.end}"
            )
        return dataclasses.replace(truth, model_usage=claim.model_usage)


def verified_games(path: FilePath) -> Iterator[tuple[str, GameRecord]]:
    """Each game once it has been replayed, after the file and line where it stands."""
    referee = Referee(read_header(path))
    return ((place, referee.check(claim, place)) for place, claim in placed_games(path))


def audit(path: FilePath) -> Coverage:
    """Replay every game of a record, and say what its results cover.

    Raises:
        VerificationError: at the first line whose result does not follow from its actions.
    """
    counter = GameCounter(read_header(path))
    for _, game in verified_games(path):
        counter.add(game)
    return counter.coverage()


def verify(path: FilePath) -> int:
    """Replay every game of a record and return how many there are; `audit` says which.

    Raises:
        VerificationError: at the first line whose result does not follow from its actions.
    """
    return sum(1 for _ in verified_games(path))
