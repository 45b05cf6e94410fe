"""An evaluation from its arguments to its result."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from solitaire_agents.evaluation.agent_spec import AgentLike, AgentSpec, agent_spec
from solitaire_agents.evaluation.deals import Deals, deal_numbers
from solitaire_agents.evaluation.player import Job
from solitaire_agents.evaluation.results import Result, Tally
from solitaire_agents.evaluation.resuming import ResumedRecord, transcript_folder
from solitaire_agents.evaluation.workers import make_workers
from solitaire_agents.interface.model_agent import ModelAgent
from solitaire_agents.interface.open_cards import agent_under, ignores_open_cards
from solitaire_agents.records import GameRecord, Header
from solitaire_agents.records.lines import MAX_STEPS
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import whole_number

# A kill loses the batches in play, so they are small; a short evaluation has smaller ones still,
# so that there are some for every worker.
DEFAULT_BATCH_SIZE = 64
MIN_BATCHES = 16
MAX_BATCH_SIZE = 65_536


def evaluate(
    agent: AgentLike,
    env_id: str,
    games: int | None = None,
    *,
    deals: Deals | None = None,
    first_deal: int | None = None,
    deck: str | Sequence[str] | None = None,
    seed: int = 0,
    agent_kwargs: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    batch_size: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Play deals, by default the first 1,000 test deals, and sum them up.

    Args:
        agent: a name for `make`, an agent, or a function `(observation, mask) -> action`.
        env_id: the game.
        games: how many deals, from the first: 1,000 of a set, or all that `deals` chooses.
        deals: a set, `"test"` (the default), `"validation"` or `"train"`; a tuple `(first, count)`;
            or a list, a range or an array of deal numbers.
        first_deal: start at this deal number instead.
        deck: play these cards instead, once.
        seed: the seed of a named agent.
        agent_kwargs: the keywords of a named agent, such as the planner's `effort`.
        env_kwargs: the rules, `max_episode_steps` and `open_cards`; for a function, `obs_type` too.
        batch_size: how many games `act` gets at once; at most 64 unless given.
        jobs: how many processes play; -1 for one a core.
        ray: play on the Ray cluster at this address instead.
        out: a record to write, or to carry on if its games are shown to be this agent's.
        progress: called with the games done and the games in all.
    """
    from solitaire_envs.for_agents import tidy_deck  # Loads numba.

    for label, given in (("agent_kwargs", agent_kwargs), ("env_kwargs", env_kwargs)):
        if not isinstance(given, Mapping | None):
            raise InputError(f"{label} must be a dict, not {given!r}")
    numbers = deal_numbers(games, deals, first_deal, deck is not None)
    if batch_size is not None:
        batch_size = whole_number("the batch size", batch_size, 1, MAX_BATCH_SIZE)
    cards = None if deck is None else tuple(tidy_deck(env_id, deck))
    spec = agent_spec(agent, env_id, seed, dict(agent_kwargs or {}))
    header = _header(spec, env_id, env_kwargs or {})
    agent_under(spec.agent, header.agent, env_id, header.env_kwargs)  # Before a record is begun.
    if isinstance(spec.agent, ModelAgent):
        batch_size = batch_size or spec.agent.default_batch_size
    tally, cpu_seconds = Tally(), 0.0

    def count(games: Iterable[GameRecord]) -> None:
        for game in games:
            tally.add(game)
        if progress is not None:
            progress(tally.games, len(numbers))

    with contextlib.ExitStack() as stack:
        workers = stack.enter_context(make_workers(jobs, ray, spec))
        slots = min(batch_size or _default_batch_size(len(numbers), workers.size), len(numbers))
        keeping = spec.fingerprinted and bool(out), transcript_folder(out, spec)
        job = Job(env_id, header, spec.for_workers, slots, cards, *keeping)
        record, spans = None, [numbers]
        if out is not None:
            record = stack.enter_context(ResumedRecord(out, job, numbers, spec.trust_digest))
            spans = record.deals_to_play()
            for game in record.accepted_games():
                count([game])
        count([])
        batches = (span[at : at + slots] for span in spans for at in range(0, len(span), slots))
        for batch in stack.enter_context(contextlib.closing(workers.play(job, batches))):
            new = len(batch.games) if record is None else record.add(batch.games)
            cpu_seconds += batch.cpu_seconds * new / len(batch.games)
            count(batch.games)
    resumed, on_trust = (0, False) if record is None else (record.stored, record.on_trust)
    return tally.result(header, None if cards else numbers[0], resumed, cpu_seconds, on_trust)


def _header(spec: AgentSpec, env_id: str, env_kwargs: Mapping[str, Any]) -> Header:
    arguments = _env_arguments(spec.agent.env_kwargs, env_kwargs)
    notes = [spec.note] if spec.note else []
    if arguments.get("open_cards") and ignores_open_cards(spec.agent):
        notes.append("not shown the hidden cards")
    name, seed, keywords, _ = spec.origin
    return Header.of(env_id, name, arguments, seed, keywords, spec.digest, "; ".join(notes))


def _default_batch_size(games: int, workers: int) -> int:
    return min(DEFAULT_BATCH_SIZE, math.ceil(games / max(MIN_BATCHES, workers)))


def _env_arguments(agents: Mapping[str, Any], evaluators: Mapping[str, Any]) -> dict[str, Any]:
    for name in agents.keys() & evaluators.keys():
        if agents[name] != evaluators[name]:
            raise InputError(f"the agent needs {name}={agents[name]!r}, not {evaluators[name]!r}")
    # Without a limit, an agent that loops would never finish.
    whole_number("max_episode_steps", evaluators.get("max_episode_steps", 1), 1, MAX_STEPS)
    return {**agents, **evaluators}
