"""Train the one-suit critic of the shipped evaluator, on training deals.

Run this module with `python -m`. The same command carries on after a stop, and ends in the same
weights whatever the stops and the number of threads.
"""

import functools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer

from solitaire_agents.games.spider.planner.budget import ONE_SUIT, Budget
from solitaire_agents.games.spider.planner.critic.files import save_critic
from solitaire_agents.games.spider.planner.critic.learner import Learner, torch
from solitaire_agents.games.spider.planner.critic.lessons import LESSON, Course, Student
from solitaire_agents.games.spider.planner.evaluators import load_evaluator, shipped_path
from solitaire_agents.games.spider.planner.searcher import Searcher
from solitaire_agents.games.spider.planner.selfplay import first_training_deal, training_env
from solitaire_agents.storage.tensor_files import read_tensors, write_tensors
from solitaire_envs.errors import InputError
from solitaire_envs.for_agents import whole_number
from solitaire_envs.game import Array
from solitaire_envs.spider import CARDS

TASKS_A_ROUND, DEALS_A_TASK = 40, 4
STEPS_A_ROUND, LESSONS_A_STEP = 2000, 64
OUTDATED_A_STEP = 44  # Without the first course's lessons, the second would overfit its own few.
REMEMBERED_SHARE = 2 / 3  # Of a course's rounds so far: older targets come from a weaker critic.

# By their first round. One is cheap and dwells on the last deal, where the evaluator is weakest.
# The next is nearer to real play.
COURSES = {
    0: Course(
        Budget(1000, 1000, 1000, after_card=150, after_deal=400, reviewed=2, reviewed_after=2),
        deals_drawn=(0, 24, 12, 8, 8, 8),
        deals_followed=(0, 1, 2, 2, 1, 1),
        counts_larger_search=False,
    ),
    150: Course(
        Budget(5000, 5000, 5000, after_card=150, after_deal=400, reviewed=60, reviewed_after=3),
        deals_drawn=(0, 32, 24, 20, 20, 12),
        deals_followed=(0, 1, 1, 2, 1, 1),
        counts_larger_search=True,
    ),
}


def study_deals(course: Course, critics: Array, first_deal: int) -> list[Array]:
    evaluators, env = load_evaluator(shipped_path(1), 1), training_env(1)
    evaluators["margin"] = ONE_SUIT.least_margin
    searcher = Searcher(evaluators, course.budget, critics)
    student = Student(searcher, course, np.random.default_rng(first_deal))
    for deal in range(first_deal, first_deal + DEALS_A_TASK):
        searcher.read(env.reset(options={"deal": deal})[0].view(CARDS.dtype)[0])
        student.study(searcher.workspaces["table"].copy())
    return student.lessons


def remembered(folder: Path, first: int, stop: int) -> Array:
    """The lessons of the later ones of those rounds."""
    rounds = range(first + int((stop - first) * (1 - REMEMBERED_SHARE)), stop)
    stored = [read_tensors(folder / str(number))[0]["lessons"] for number in rounds]
    return np.concatenate([np.empty(0, np.uint8), *stored]).view(LESSON)


def learn(learner: Learner, memory: Array, outdated: Array, rng: np.random.Generator) -> None:
    """From this course's lessons, and from those of the one before."""
    revised = OUTDATED_A_STEP if len(outdated) else 0
    # The first rounds have too few lessons for that many steps.
    for _ in range(min(STEPS_A_ROUND, 4 * len(memory) // LESSONS_A_STEP)):
        new = memory[rng.integers(len(memory), size=LESSONS_A_STEP - revised)]
        old = outdated[rng.integers(len(outdated), size=revised)]
        learner.learn(np.concatenate([old, new], dtype=LESSON), revised)


def train(out: Path, rounds: int = 195, seed: int = 8, threads: int = 2) -> None:
    """Play and learn for that many rounds of 160 deals. The lessons go into a folder beside OUT."""
    rounds = whole_number("rounds", rounds, 2, 10_000)
    threads = whole_number("threads", threads, 1, 64)
    first_deal, command = first_training_deal(seed), f"critic.train --seed {seed}"
    torch.set_num_threads(1)
    learner, folder, done = Learner(seed), out.with_suffix(".lessons"), 0
    if (checkpoint := folder / "checkpoint").exists():
        state, notes = read_tensors(checkpoint)
        if notes.get("command") != command:
            raise InputError(f"{checkpoint} is not of '{command}'; write to another file")
        learner.restore(state)
        done = int(notes["rounds"])
    folder.mkdir(exist_ok=True)

    for number in range(done, rounds):
        start = max(first for first in COURSES if first <= number)
        memories = remembered(folder, start, number), remembered(folder, 0, start)
        tasks = range(number * TASKS_A_ROUND, (number + 1) * TASKS_A_ROUND)
        study = functools.partial(study_deals, COURSES[start], learner.average.copy())
        with ThreadPoolExecutor(threads) as pool:
            learning = pool.submit(learn, learner, *memories, np.random.default_rng([seed, number]))
            studied = pool.map(study, [first_deal + task * DEALS_A_TASK for task in tasks])
            lessons = np.concatenate([lesson for some in studied for lesson in some], dtype=LESSON)
            learning.result()
        write_tensors(folder / str(number), {"lessons": lessons.view(np.uint8)}, {})
        if learner.steps > 0:
            save_critic(learner.average, out, f"{command} --rounds {number + 1}")
            write_tensors(
                checkpoint, learner.state(), {"command": command, "rounds": f"{number + 1}"}
            )
        miss = np.abs(lessons["targets"][:, 0] - lessons["chance"]).mean()
        minutes = time.process_time() / 60
        print(
            f"round {number + 1}: {len(lessons)} lessons, missed by {miss:.4f}, "
            f"{minutes:.1f} CPU-minutes",
            file=sys.stderr,
        )


if __name__ == "__main__":
    typer.run(train)
