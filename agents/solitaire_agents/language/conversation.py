"""One game with a model: asking, asking again, and playing out the moves of a reply."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from solitaire_agents.interface.model_agent import Usage
from solitaire_agents.language import prompts
from solitaire_agents.language.prompts import Message
from solitaire_agents.language.replies import moves_in, outside_thinking
from solitaire_agents.language.transcripts import Transcript
from solitaire_envs import text
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import words
from solitaire_envs.game import Array
from solitaire_envs.notation import RefusedError

Ask = Callable[[list[Message]], str | None]


class Terms(NamedTuple):
    """What all the games of an agent share."""

    env_id: str
    ask: Ask
    briefing: str
    tries: int
    no_repeats: bool


class Conversation:
    def __init__(self, terms: Terms, transcript: Transcript | None) -> None:
        self._terms, self._transcript = terms, transcript
        self._moves: deque[str] = deque()  # What is left of the last reply,
        self._actions: deque[int] = deque()  # and of the move in play, which can take two.
        self._recent: deque[str] = deque(maxlen=prompts.MAX_RECALLED_MOVES)
        self._calls = self._refused = 0
        self._forfeited = False

    @property
    def usage(self) -> Usage:
        file = self._transcript.path.name if self._transcript else None
        return Usage(self._calls, self._refused, self._forfeited, file)

    def act(self, observation: Array, mask: Array) -> int:
        news = ""
        if self._moves and not self._actions:
            try:
                self._begin(self._moves[0], observation, mask)
                self._moves.popleft()
            except RefusedError as error:
                news = prompts.interruption(self._moves[0], words.in_letters(str(error)))
        if not (self._actions or self._forfeited):
            self._take_turn(news, observation, mask)
        if self._actions:
            return self._actions.popleft()
        # Any legal move could be better than the model's own, so the game runs out its steps.
        if mask.all():
            raise InputError("the model gave no legal move, and this game has no way to pass")
        return int(mask.argmin())

    def _take_turn(self, news: str, observation: Array, mask: Array) -> None:
        env_id = self._terms.env_id
        legal = prompts.legal_moves(env_id, observation, mask)
        prompt = news + prompts.question(text.describe(env_id, observation), legal, self._recent)
        messages = [{"role": "system", "content": self._terms.briefing}]
        for _ in range(self._terms.tries):
            messages.append({"role": "user", "content": prompt})
            reply, reason = self._call(messages, observation, mask)
            if reason is None:
                return
            # Some servers refuse an empty message.
            said = outside_thinking(reply or "") or "(no answer)"
            messages.append({"role": "assistant", "content": said})
            prompt = prompts.refusal(reason, legal)
        self._moves.clear()
        self._forfeited = True

    def _call(
        self, messages: list[Message], observation: Array, mask: Array
    ) -> tuple[str | None, str | None]:
        """The reply, and why it is refused. If it is not, its first move is begun."""
        transcript, prompt = self._transcript, messages[-1]["content"]
        if transcript and transcript.stored:
            reply = transcript.stored_reply(prompt)
            return reply, self._hear(reply, observation, mask)
        reply = self._terms.ask([dict(message) for message in messages])
        if not isinstance(reply, str | None):
            raise InputError(
                f"ask must return the reply's text or None, not {type(reply).__name__}"
            )
        reason = self._hear(reply, observation, mask)
        if transcript:
            transcript.add(prompt, reply, reason)
        return reply, reason

    def _hear(self, reply: str | None, observation: Array, mask: Array) -> str | None:
        self._calls += 1
        try:
            move, *more = moves_in(reply, self._terms.env_id, observation, mask)
            self._begin(move, observation, mask)
        except RefusedError as error:
            self._refused += 1
            return words.in_letters(str(error))
        self._moves = deque(more)
        return None

    def _begin(self, move: str, observation: Array, mask: Array) -> None:
        actions = text.read_move(self._terms.env_id, observation, move, mask)
        if len(actions) > 1 and self._terms.no_repeats:
            raise RefusedError("With no_repeats, the second step of that move is ruled out.")
        self._actions.extend(actions)
        self._recent.append(move)
