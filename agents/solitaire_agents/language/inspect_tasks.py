"""Tasks for Inspect, which finds this module by the package's entry point."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from solitaire_agents.evaluation import evaluate
from solitaire_agents.language import puzzle_rows
from solitaire_agents.language.agent import DEFAULT_TRIES, LanguageAgent
from solitaire_agents.language.prompts import PROMPT_VERSION, Message
from solitaire_agents.language.puzzle_sets import frozen
from solitaire_agents.language.replies import CutOff
from solitaire_envs.for_agents import DEAL_SETS, bare_id, needs_extra, one_of, whole_number

with needs_extra("inspect"):
    import anyio
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessage,
        ChatMessageAssistant,
        ChatMessageSystem,
        ChatMessageUser,
        ModelOutput,
        get_model,
    )
    from inspect_ai.scorer import (
        Metric,
        SampleScore,
        Score,
        Scorer,
        Target,
        mean,
        metric,
        scorer,
        stderr,
    )
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.util import registry_info

MAX_GAMES = 10_000
_ROLES: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


def _package_task(function: Callable[..., Task]) -> Callable[..., Task]:
    """Inspect puts the package before a task's name, but not in an editable install of ours."""
    made, name = task(function), f"solitaire_agents/{function.__name__}"
    return made if registry_info(made).name == name else task(name=name)(function)


@_package_task
def puzzles(env_id: str = "PokerSlide-v0", count: int = frozen.SIZE, deals: str = "test") -> Task:
    """One call for each puzzle, graded by `puzzle_reward`."""
    rows = puzzle_rows.puzzles(env_id, deals, count)
    samples = [Sample(_chat(row.pop("prompt")), target=row["best"], metadata=row) for row in rows]
    return Task(samples, scorer=_graded(), version=f"{frozen.VERSION}.{PROMPT_VERSION}")


@scorer(name="graded", metrics={"*": [mean(), stderr()]})
def _graded() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        columns = {name: [value] for name, value in state.metadata.items()}
        (reward,) = puzzle_rows.puzzle_reward([_reply(state.output)], **columns)
        return Score(value={"reward": reward, "solved": int(reward == 1), "legal": int(reward > 0)})

    return score


@_package_task
def games(
    env_id: str = "PokerSlide-v0", count: int = 20, deals: str = "test", tries: int = DEFAULT_TRIES
) -> Task:
    """Whole games on the first `count` deals, as `LanguageAgent` plays them."""
    first, _ = DEAL_SETS[one_of("deals", deals, ("test", "validation"))]
    numbers = range(first, first + whole_number("count", count, 1, MAX_GAMES))
    # The solver writes the prompts; a sample's input is only its title in the log.
    samples = [Sample(f"A game of {bare_id(env_id)}", metadata={"deal": deal}) for deal in numbers]
    return Task(samples, solver=_play(env_id, tries), scorer=_result(), version=PROMPT_VERSION)


@solver(name="play")
def _play(env_id: str, tries: int) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async def ask(messages: list[Message]) -> str:
            asked = _chat(messages)
            state.output = await get_model().generate(asked)
            state.messages = [*asked, state.output.message]
            return _reply(state.output)

        agent = LanguageAgent(env_id, lambda asked: anyio.from_thread.run(ask, asked), tries=tries)
        play = functools.partial(evaluate, agent, env_id, 1, first_deal=state.metadata["deal"])
        # A limiter of its own, so that Inspect's options decide how many games are in flight.
        result = await anyio.to_thread.run_sync(play, limiter=anyio.CapacityLimiter(1))
        state.store.set("result", dataclasses.asdict(result))
        return state

    return solve


@metric(name="refused_rate", scores="unreduced")
def _refused_rate() -> Metric:
    """Of all replies, and not the mean of each game's rate."""

    def compute(scores: list[SampleScore]) -> float:
        games: list[Any] = [each.score.value for each in scores]
        return sum(game["refused"] for game in games) / max(sum(game["calls"] for game in games), 1)

    return compute


@scorer(
    name="result",
    metrics=[
        {"won": [mean(), stderr()], "score": [mean(), stderr()]}
        | {name: [mean()] for name in ("cut_short", "calls")},
        _refused_rate(),
    ],
)
def _result() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        # A game that one of Inspect's limits stopped has no result, and counts as nothing.
        result = state.store.get("result", {"truncated": 1})
        calls = result.get("calls", 0)
        return Score(
            value={
                "won": result.get("wins", 0),
                "score": result.get("mean_score", 0),
                "cut_short": result["truncated"],
                "calls": calls,
                "refused": round(calls * result.get("refused_rate", 0)),
            }
        )

    return score


def _chat(messages: list[Message]) -> list[ChatMessage]:
    return [_ROLES[message["role"]](content=message["content"]) for message in messages]


def _reply(output: ModelOutput) -> str:
    cut_off = not output.empty and output.stop_reason in ("max_tokens", "model_length")
    return CutOff(output.completion) if cut_off else output.completion
