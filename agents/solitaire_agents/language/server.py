"""The agent `language`: a model behind an OpenAI-compatible server.

The address and the key come from the environment, since records keep an agent's keywords.
"""

import functools
import os
import re
from typing import Any

from solitaire_agents.language.agent import DEFAULT_TRIES, LanguageAgent
from solitaire_agents.language.prompts import Message
from solitaire_agents.language.replies import CutOff, text_of
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import needs_extra

with needs_extra("language"):
    import openai

ADDRESS, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
_URL = re.compile(r"https?://(?:\S+@)?(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?:/\S*)?", re.I)
SETTINGS = (
    "temperature",
    "top_p",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "extra_body",
)


def served_agent(
    env_id: str, seed: int = 0, model: str = "", tries: int = DEFAULT_TRIES, **settings: Any
) -> LanguageAgent:
    """`settings` go into each request. The server does its own sampling, so `seed` does nothing."""
    if unknown := settings.keys() - set(SETTINGS):
        raise InputError(
            f"the agent language takes model, tries, {', '.join(SETTINGS)}, not {min(unknown)!r}; "
            f"the server and the key come from {ADDRESS} and {KEY}"
        )
    if not isinstance(settings.get("extra_body", {}), dict):
        raise InputError('extra_body must be a JSON object, such as {"top_k": 20}')
    if model == "":
        raise InputError("the agent language needs the model's name: --set model=NAME")
    if not (os.environ.get(ADDRESS) or os.environ.get(KEY)):
        raise InputError(f"set {ADDRESS} to your server's address, or {KEY} to use OpenAI's")
    if ADDRESS in os.environ and not _URL.fullmatch(os.environ[ADDRESS]):
        raise InputError(f"{ADDRESS} must be an address such as http://127.0.0.1:8000/v1")
    ask = functools.partial(_ask, str(model), settings)
    return LanguageAgent(
        env_id, ask, model=str(model), settings=settings, tries=tries, concurrent=True
    )


def _ask(model: str, settings: dict[str, Any], messages: list[Message]) -> str | None:
    key = os.environ.get(KEY, "").strip()
    # The client insists on a key, which a local server does not.
    create: Any = _client(os.environ.get(ADDRESS), key or "none").chat.completions.create
    try:
        answer = create(model=model, messages=messages, **settings)
    except (openai.APIError, ValueError) as error:  # The second for a body that is not JSON.
        raise _failure(f"{error} {error.__cause__ or ''}", key) from None
    # Some servers report a failure with status 200.
    choice = (getattr(answer, "choices", None) or [None])[0]
    if choice is None or choice.message is None or choice.finish_reason in ("error", "abort"):
        raise _failure(f"it sent no completion, but {getattr(answer, 'error', answer)}", key)
    reply = text_of([{"content": choice.message.content}])
    return CutOff(reply or "") if choice.finish_reason == "length" else reply


@functools.cache
def _client(address: str | None, key: str) -> openai.OpenAI:
    """Not held by the agent, which must pickle."""
    return openai.OpenAI(base_url=address, api_key=key)


def _failure(cause: str, key: str) -> ConnectionError:
    cause = cause.replace(key, "...") if key else cause
    return ConnectionError(
        f"the model's server failed; with a record, the same command carries on: {cause.strip()}"
    )
