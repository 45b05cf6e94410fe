"""A language model as an agent."""

import copy
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.interface.agent import checked_masks, new_games
from solitaire_agents.interface.model_agent import Usage
from solitaire_agents.language import prompts
from solitaire_agents.language.conversation import Ask, Conversation, Terms
from solitaire_agents.language.transcripts import Transcript
from solitaire_agents.seeding import game_seed
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import bare_id, flag, load_game, whole_number

DEFAULT_TRIES = 5
MAX_TRIES = 100
DEFAULT_GAMES_IN_FLIGHT = 8
MAX_THREADS = 256


class LanguageAgent:
    """Asks a language model for its moves.

    Args:
        env_id: the game.
        ask: from chat messages, each a dict of `role` and `content`, to the reply or `None`.
            An exception stops the evaluation, and costs no game.
        model: the model's name. With it, a record keeps transcripts and is carried on without
            asking again. Without it, stored games are played again and must repeat.
        settings: all else that decides the replies, such as the temperature, for the record.
        tries: how many refused replies in a row forfeit a game.
        concurrent: call `ask` from several threads, one for each game of a batch.
        env_kwargs: the rules for the prompt, in a loop of your own. `evaluate` gives its own.
    """

    ignores_open_cards = False

    def __init__(
        self,
        env_id: str,
        ask: Ask,
        *,
        model: str | None = None,
        settings: Mapping[str, Any] | None = None,
        tries: int = DEFAULT_TRIES,
        concurrent: bool = False,
        env_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from messages to a reply, not {ask!r}")
        self._env_id, self._ask = bare_id(env_id), ask
        self._tries = whole_number("tries", tries, 1, MAX_TRIES)
        self._concurrent = flag("concurrent", concurrent)
        self.env_kwargs: dict[str, Any] = {"obs_type": "cards"}
        self.default_batch_size = DEFAULT_GAMES_IN_FLIGHT if concurrent else 1
        chosen = f" {json.dumps(dict(settings), sort_keys=True, default=repr)}" if settings else ""
        self.digest = self.note = (
            f"{model or 'an unnamed model'}{chosen}, {tries} tries, prompt {prompts.PROMPT_VERSION}"
        )
        self.trust_digest = bool(model)
        self._slots = 0
        self._set_up(env_kwargs or {}, None)

    def under(
        self, env_id: str, env_kwargs: Mapping[str, Any], transcripts: Path | None
    ) -> "LanguageAgent":
        if bare_id(env_id) != self._env_id:
            raise InputError(f"this agent was made for {self._env_id}, not {bare_id(env_id)}")
        agent = copy.copy(self)
        agent._set_up(env_kwargs, transcripts)
        return agent

    def act(
        self,
        observations: NDArray[np.int8],
        masks: NDArray[np.int8],
        first: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.int64]:
        games = len(observations)
        masks = checked_masks(masks, games, load_game(self._env_id).actions)
        for slot in np.flatnonzero(new_games(first, games, self._slots)).tolist():
            self._games.pop(slot, None)
        self._slots = games

        def act_in(slot: int) -> int:
            if not masks[slot].any():
                return 0
            if slot not in self._games:
                self._games[slot] = Conversation(self._terms, self._transcript(observations[slot]))
            return self._games[slot].act(observations[slot], masks[slot])

        if not self._concurrent:
            return np.array([act_in(slot) for slot in range(games)], np.int64)
        with ThreadPoolExecutor(MAX_THREADS) as threads:
            return np.array(list(threads.map(act_in, range(games))), np.int64)

    def usage(self, slot: int) -> Usage:
        return self._games[slot].usage

    def _set_up(self, env_kwargs: Mapping[str, Any], transcripts: Path | None) -> None:
        briefing = prompts.game_briefing(self._env_id, env_kwargs, self._tries)
        no_repeats = env_kwargs.get("no_repeats", False)
        self._terms = Terms(self._env_id, self._ask, briefing, self._tries, no_repeats)
        self._transcripts = transcripts
        self._games: dict[int, Conversation] = {}

    def _transcript(self, opening: NDArray[np.int8]) -> Transcript | None:
        """Named after the opening position, since an agent is not told the deal."""
        if self._transcripts is None:
            return None
        path = self._transcripts / f"{game_seed(0, opening):016x}.jsonl"
        return Transcript(path, {"agent": self.digest, "system": self._terms.briefing})
