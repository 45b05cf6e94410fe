"""A review as plain values, with its moves spelled out: what the command prints."""

import dataclasses
import heapq
from typing import Any

from solitaire_agents.analysis.games import Decision, GameReview
from solitaire_agents.analysis.review import Review
from solitaire_agents.analysis.words import Speller
from solitaire_agents.records.positions import positions_of
from solitaire_agents.registry.analysts import scale_of
from solitaire_envs import text

WORST = 10
Fields = dict[str, Any]


def report_of(review: Review) -> Fields:
    header, speller = review.header, Speller(review.header)
    games = [_game(review, game, speller) for game in review.games]
    mistakes = (
        {"game": number, "deal": game["deal"]} | decision
        for number, game in enumerate(games, review.first_game)
        for decision in game["decisions"]
        if decision["better"]
    )
    figures = dataclasses.asdict(dataclasses.replace(review, games=[]))
    del figures["header"], figures["first_game"]
    return {
        "env_id": header.env_id,
        "agent": header.agent,
        "measure": scale_of(header.env_id).measure,
        **figures,
        "games": len(games),
        "worst": heapq.nlargest(WORST, mistakes, key=lambda decision: decision["loss"]),
        "by_game": games,
    }


def _game(review: Review, reviewed: GameReview, speller: Speller) -> Fields:
    game, env_id = reviewed.game, review.header.env_id
    seen, stages = positions_of(review.header, game).observations, scale_of(env_id).stages

    def fields(decision: Decision) -> Fields:
        position, action = seen[decision.step], game.actions[decision.step]
        return {
            "move": decision.step + 1,
            "played": text.move_name(env_id, position, action),
            "stage": stages[decision.stage],
            "value": decision.value,
            "loss": decision.loss,
            "luck": decision.luck,
            "better": decision.better and speller.fields(position, decision.better),
        }

    totals = ("result", "luck", "loss", "opening_luck", "forfeited")
    return {
        "deal": game.deal,
        "end": game.end,
        **{name: getattr(reviewed, name) for name in totals},
        "decisions": list(map(fields, reviewed.decisions)),
    }
