"""How each game of a record ended, without its actions: about 7 bytes a game."""

import dataclasses
import itertools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents.records.files import FilePath, read_games, read_header
from solitaire_agents.records.lines import ENDINGS, GameRecord, Header
from solitaire_agents.registry.descriptions import description_of
from solitaire_agents.registry.factories import built_in_names
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.errors import InputError

_ENDING_BY_INITIAL = {ending[0]: ending for ending in ENDINGS}


@dataclass(frozen=True)
class Outcomes:
    """Of one game on each deal from `first_deal` up."""

    header_json: dict[str, Any]  # Not parsed, which would need the game to be registered.
    first_deal: int
    scores: list[int]
    endings: str  # The initial of each.
    lengths: list[int]  # In actions. They tell two players apart even where both win.

    @classmethod
    def of_record(cls, path: FilePath, limit: int | None = None) -> "Outcomes":
        """Of the first games of a record that `evaluate` wrote for consecutive deals."""
        games = (
            (game.deal, game.score, game.end[0], len(game.actions))
            for game in itertools.islice(read_games(path), limit)
        )
        header = json.loads(read_header(path).to_line())
        deals, scores, endings, lengths = zip(*games, strict=True)
        return cls(header, deals[0], list(scores), "".join(endings), list(lengths))

    @classmethod
    def read(cls, path: Path) -> "Outcomes":
        try:
            fields = json.loads(path.read_bytes())
            outcomes = cls(fields.pop("header"), **fields)
            outcomes.games()
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}): delete it, and make it again") from None
        return outcomes

    def write(self, path: Path) -> None:
        fields = dataclasses.asdict(self)
        fields = {"header": fields.pop("header_json")} | fields
        write_whole(path, f"{json.dumps(fields, separators=(',', ':'))}\n".encode())

    @property
    def header(self) -> Header:
        return Header.from_json(self.header_json)

    @property
    def wins(self) -> list[bool]:
        return [_ENDING_BY_INITIAL[initial] == "won" for initial in self.endings]

    def games(self) -> list[GameRecord]:
        """Without their actions."""
        games = enumerate(zip(self.scores, self.endings, strict=True), self.first_deal)
        return [
            GameRecord(deal, None, [], int(score), _ENDING_BY_INITIAL[initial])
            for deal, (score, initial) in games
        ]


def names_a_baseline(given: FilePath) -> bool:
    """A record whose file has the name of a built-in agent is still a record."""
    return os.fspath(given) in built_in_names() and not Path(given).is_file()


def shipped_files(env_id: str) -> dict[str, Path]:
    """The file of each built-in agent whose outcomes on the test deals come with the package."""
    folder = description_of(env_id).results
    return {} if folder is None else {file.stem: file for file in sorted(folder.glob("*.json"))}


def shipped_outcomes(agent: str, env_id: str) -> Outcomes:
    files = shipped_files(env_id)
    if agent not in files:
        others = f", only of {', '.join(files)}" if files else ""
        raise InputError(
            f"{env_id} has no shipped results of {agent}{others}; make a record with "
            f"solitaire eval {env_id} --agent {agent} --out {agent}.jsonl, and compare with that"
        )
    return Outcomes.read(files[agent])
