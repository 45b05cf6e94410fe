"""One reviewed game as a page that needs no other file. `page.js` draws it from the data here."""

import dataclasses
import html
import json
import string
from importlib import resources
from typing import Any

from solitaire_agents.analysis.games import Decision, GameReview
from solitaire_agents.analysis.words import value_name
from solitaire_agents.console.printable import printable
from solitaire_agents.interface.analyst import Pile, Row
from solitaire_agents.records.lines import GameRecord, Header
from solitaire_agents.records.positions import Positions, positions_of
from solitaire_agents.registry.analysts import make_analyst
from solitaire_envs import text
from solitaire_envs.for_agents import words

MAX_NAME_LENGTH = 200
NOTEBOOK_FRAME = '<iframe srcdoc="{}" style="width:100%;height:780px;border:0"></iframe>'


class Page(str):
    def _repr_html_(self) -> str:
        """In a frame, so that its styles and keys stay out of the notebook's."""
        return NOTEBOOK_FRAME.format(html.escape(self))


def page_of(header: Header, reviewed: GameReview, effort: float) -> Page:
    data = _Data(header, reviewed.game).of(reviewed, effort)
    files = resources.files(__name__)
    template = string.Template((files / "page.html").read_text("utf-8"))
    return Page(
        template.substitute(
            title=html.escape(f"{data['title']} · {data['player']}"),
            style=(files / "page.css").read_text("utf-8"),
            script=(files / "page.js").read_text("utf-8"),
            # With no "<", nothing in the data can end its element.
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        )
    )


class _Data:
    def __init__(self, header: Header, game: GameRecord) -> None:
        self._header, self._game = header, game
        self._analyst = make_analyst(header.env_id, {})
        self._positions = positions_of(header, game)
        self._piles: dict[Pile, int] = {}  # Numbered, since a move changes few of them.

    def of(self, reviewed: GameReview, effort: float) -> dict[str, Any]:
        header, game, scale = self._header, self._game, self._analyst.scale
        marks = [", with open cards"] * header.open_cards + [", assisted"] * game.assisted
        data = {
            "title": f"{header.env_id}, {game.label}",
            "player": printable(header.agent[:MAX_NAME_LENGTH]) + "".join(marks),
            "ending": f"{game.end.capitalize()}, with a score of {game.score}",
            "effort": effort,
            "valueName": value_name(scale),
            "isChance": scale.measure == "win",
            "mistake": scale.mistake,
            "stageNames": scale.stages,
            "stages": list(map(self._analyst.stage, self._positions.observations[:-1])),
            "result": reviewed.result,
            "forfeited": reviewed.forfeited,
            "loss": reviewed.loss,
            "luck": reviewed.luck,
            "game": self._line(self._positions, game.actions),
            "decisions": list(map(self._decision, reviewed.decisions)),
        }
        return data | {"piles": list(map(_drawn, self._piles))}

    def _decision(self, decision: Decision) -> dict[str, Any]:
        fields = dataclasses.asdict(decision)
        if decision.better is not None:
            # Under the plain rules, in which an action that `no_repeats` refused would count.
            masks, actions = self._positions.masks, decision.better.actions
            before = enumerate(self._game.actions[: decision.step])
            played = [action for step, action in before if masks[step, action]]
            header = dataclasses.replace(self._header, env_kwargs=self._header.rule_options)
            seen = positions_of(header, dataclasses.replace(self._game, actions=played + actions))
            line = Positions(*(rows[len(played) :] for rows in seen))
            fields["better"] = self._line(line, actions)
        return fields

    def _line(self, positions: Positions, actions: list[int]) -> dict[str, Any]:
        moves = [
            text.spell_move(self._header.env_id, seen, action)
            if mask[action]
            else ("", f"action {action} is illegal, and changes nothing")
            for seen, mask, action in zip(*positions, actions, strict=False)
        ]
        return {"frames": list(map(self._frame, positions.observations)), "moves": moves}

    def _frame(self, observation: Row) -> list[int]:
        piles = self._analyst.piles(observation)
        return [self._piles.setdefault(pile, len(self._piles)) for pile in piles]


def _drawn(pile: Pile) -> dict[str, Any]:
    """A face-down card has an empty name."""
    names = None if pile.cards is None else [words.LABELS.get(card, "") for card in pile.cards]
    return pile._asdict() | {"x": round(pile.x, 2), "y": round(pile.y, 2), "cards": names}
