"""The file that keeps a followed game. See docs/reference/files.md."""

import json
from pathlib import Path

from solitaire_agents.cli.following.game import Entry, FollowedGame
from solitaire_agents.records import Header
from solitaire_agents.storage.atomic import write_whole
from solitaire_envs.cards import CODES, NAMES
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import read_text, whole_number

FORMAT = 1


def header_for(env_id: str, rules: dict[str, bool]) -> Header:
    return Header.of(env_id, "person", rules | {"obs_type": "cards", "max_episode_steps": -1})


def save(game: FollowedGame, path: Path) -> None:
    entries = [
        {"cards": [NAMES[card] for card in cards]} if cards else {"actions": actions}
        for actions, cards in game.entries
    ]
    fields = {
        "followed_game": FORMAT,
        "env_id": game.header.env_id,
        "rules": game.header.rule_options,
        "start": game.start,
        "entries": entries,
    }
    write_whole(path, f"{json.dumps(fields)}\n".encode())


def load(path: Path) -> FollowedGame:
    content = read_text(path, "followed game")
    try:
        fields = json.loads(content)
        if whole_number("its format", fields["followed_game"], 1) > FORMAT:
            raise InputError("it is of a later version; upgrade solitaire-envs")
        if ":" in fields["env_id"]:  # A stranger's file must not import a module of their choice.
            raise InputError("env_id must be a bare id")
        game = FollowedGame(header_for(fields["env_id"], fields["rules"]), fields["start"])
        for entry in fields["entries"]:
            actions = tuple(whole_number("an action", each, 0) for each in entry.get("actions", ()))
            game.enter(Entry(actions, tuple(CODES[name] for name in entry.get("cards", ()))))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, InputError) else "it is not a file of solitaire follow"
        raise InputError(f"{path} cannot be carried on ({cause}); give another --save") from None
    return game
