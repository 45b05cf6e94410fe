"""Carrying a record on, where its games are shown to be this agent's.

A stored game counts as it is if it has the agent's fingerprint, or if the agent vouches for its
digest. Any other is played again, and must come out the same, action for action.
"""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from solitaire_agents.evaluation.agent_spec import AgentSpec
from solitaire_agents.evaluation.fingerprint import fingerprint
from solitaire_agents.evaluation.player import Job
from solitaire_agents.interface.model_agent import ModelAgent
from solitaire_agents.records import GameRecord, Header, RecordWriter, Referee, read_games
from solitaire_agents.records.files import FilePath
from solitaire_envs.errors import InputError

ADVICE_IF_UNCHANGED = (
    ". If it has not changed, give the same batch size as before; an agent that cannot repeat its "
    "games needs a digest and trust_digest = True"
)


def transcript_folder(record: FilePath | None, spec: AgentSpec) -> Path | None:
    """Where a named language model keeps its calls, and finds those of unfinished games."""
    if record is None or not (isinstance(spec.agent, ModelAgent) and spec.trust_digest):
        return None
    folder = Path(f"{record}.transcripts")
    if any(folder.glob("*.jsonl")) and not (Path(record).exists() and Path(record).stat().st_size):
        raise InputError(f"{folder} holds the games of an earlier record; move it, or delete it")
    return folder.absolute()


class ResumedRecord(contextlib.AbstractContextManager["ResumedRecord"]):
    """An evaluation's record, new or not. Nothing in it changes before its games are confirmed.

    Attributes:
        stored: how many of the evaluation's games it held.
        to_replay: how many of those, from the first, must be played again.
        on_trust: whether they count on the word of the agent, which has `trust_digest`.
    """

    def __init__(self, path: FilePath, job: Job, deals: Sequence[int], trust_digest: bool) -> None:
        self._path, self._job, self._deals = path, job, deals
        self._fingerprint = fingerprint(job.header) if job.fingerprinted else None
        self.stored = self.to_replay = 0
        self._writer = RecordWriter(path, job.header, self._count, any_digest=True)
        try:
            self._check_digest(self._writer.header)
        except InputError:
            self._writer.close()
            raise
        vouched = trust_digest and self._writer.header.agent_digest == job.header.agent_digest
        self.on_trust = vouched and self.stored > 0
        if vouched:
            self.to_replay = 0
        self._unconfirmed = itertools.islice(read_games(path), self.to_replay)

    def deals_to_play(self) -> list[Sequence[int]]:
        # In one piece, the batches are those of a fresh run: an agent's play may depend on them.
        if self.to_replay == self.stored:
            return [self._deals]
        return [self._deals[: self.to_replay], self._deals[self.stored :]]

    def accepted_games(self) -> Iterator[GameRecord]:
        """The stored games that are not played again, each once its result is verified."""
        if self.to_replay < self.stored:
            referee = Referee(self._job.header)
            for game in itertools.islice(read_games(self._path), self.to_replay, self.stored):
                yield referee.check(game, str(self._path))

    def add(self, games: list[GameRecord]) -> int:
        """Confirm those of the next games that it holds, write the others, and say how many."""
        held = list(itertools.islice(self._unconfirmed, len(games)))
        for stored, played in zip(held, games, strict=False):
            self._confirm(stored, played)
        if new := games[len(held) :]:
            self._writer.write(*new)
        return len(new)

    def __exit__(self, error: object, *_: object) -> None:
        with self._writer:
            if error is None:
                self._writer.write()  # Mends the last line of a record that needed no more games.

    def _check_digest(self, found: Header) -> None:
        own = self._job.header
        # Another version may store the same weights in another file, so there the games decide.
        upgraded = self._job.fingerprinted and found.version != own.version
        if len({found.agent_digest, own.agent_digest} - {None}) > 1 and not upgraded:
            raise InputError(
                f"{self._path} is the record of another player (agent_digest is "
                f"{found.agent_digest!r} against {own.agent_digest!r}); write to another file"
            )

    def _count(self, game: GameRecord) -> None:
        if self.stored == len(self._deals):
            return
        deal, deck = self._deals[self.stored], self._job.deck
        if (game.deal, game.deck) != (None if deck else deal, deck):
            wanted = "this deck" if deck else f"deal {deal}"
            raise InputError(
                f"{self._path} has {game.label} where {wanted} belongs; write to another file"
            )
        if game.assisted:
            raise InputError(
                f"{self._path} has an assisted game ({game.label}); write to another file"
            )
        self.stored += 1
        if self._fingerprint is None or game.fingerprint != self._fingerprint:
            self.to_replay = self.stored

    def _confirm(self, stored: GameRecord, played: GameRecord) -> None:
        if stored == played:
            return
        header, written_by = self._job.header, self._writer.header.version
        Referee(header).check(stored, str(self._path))  # A false result has its own error.
        upgrade = "" if written_by == header.version else f", begun by version {written_by}"
        advice = "" if self._job.fingerprinted else ADVICE_IF_UNCHANGED
        raise InputError(
            f"{self._path} is the record of another player{upgrade}: {header.agent} now plays "
            f"{stored.label} differently; write to another file{advice}"
        )
