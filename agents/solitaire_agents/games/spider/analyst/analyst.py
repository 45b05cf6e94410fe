"""Spider's `Analyst`: an action is worth the goal that the planner would choose after it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.analyst.advice import Adviser, Goal
from solitaire_agents.games.spider.analyst.calibration import calibrated, load_calibration
from solitaire_agents.games.spider.analyst.outcomes import Chance, Outcomes
from solitaire_agents.games.spider.analyst.picture import piles_of
from solitaire_agents.games.spider.analyst.routes import Routes
from solitaire_agents.games.spider.analyst.tables import KnownTable, Move
from solitaire_agents.games.spider.planner.agent import MAX_EFFORT
from solitaire_agents.games.spider.planner.config import Config
from solitaire_agents.games.spider.planner.planner import Planner
from solitaire_agents.games.spider.planner.value.weights import chosen_weights, load_weights
from solitaire_agents.interface.analyst import MAX_LINES, Line, Pile, Row, Scale
from solitaire_envs.cards import suit_count
from solitaire_envs.for_agents import load_game, positive_number
from solitaire_envs.game import refuse_fault
from solitaire_envs.spider import CARDS
from solitaire_envs.spider.actions import ACTIONS, DEAL, RESIGN
from solitaire_envs.spider.observation import FAULTS
from solitaire_envs.spider.rules import DEALS

# Lines that end in a deal are dear to value, so only the likeliest are listed.
DEALS_BY_ACTION, DEALS_BY_PLANNER = 1, 2


class Option(NamedTuple):
    """One move or none, and a goal to make for from there."""

    moves: list[Move]
    goal: Goal
    like: Goal  # Whose value it has: its own goal, unless it is on the way to the best one.


class SpiderAnalyst:
    """A value is the planner's chance of a win. `effort` and `weights` are as for the planner."""

    scale = Scale(
        measure="win",
        stages=("Before the first deal", *(f"After deal {n + 1}" for n in range(DEALS))),
        mistake=0.02,
        review_effort=0.1,
    )

    def __init__(self, env_id: str, effort: float = 1, weights: str | None = None) -> None:
        effort = positive_number("effort", effort, MAX_EFFORT)
        suits = suit_count(load_game(env_id).pack)
        path = chosen_weights(suits, weights)
        self._planner = Planner(suits, load_weights(path), Config())
        self._calibration = load_calibration(path)
        self._routes = Routes(self._planner)
        self._adviser, self._chance = Adviser(self._routes, effort), Chance(self._routes, effort)

    def analyse(self, observation: Row, mask: Row) -> tuple[NDArray[np.float64], list[Line]]:
        table, lines = self._read(observation), self.lines(observation, mask)
        values, highest = np.full(ACTIONS, np.nan), lines[0].value
        for action in np.flatnonzero(mask).tolist():
            option = self._option_after(table, action)
            # Each search has its own noise, and a second one must not outrank the planner's choice.
            values[action] = highest if option is None else min(self._value(option.like), highest)
        for line in lines:
            values[line.actions[0]] = max(values[line.actions[0]], line.value)
        return values, lines

    def lines(self, observation: Row, mask: Row) -> list[Line]:
        table = self._read(observation)
        (best, best_goal), options = self._unmasked_best(table, mask), self._options(table, mask)
        if best.value == 0 and self._value(options[0].like) > 0:  # The planner missed a way out.
            best, best_goal = self._line(table, options[0], 1), options[0].goal
        lines = [best] if mask[best.actions[0]] else self._detours(table, mask, best.value)
        ends = {self._end_of(best_goal)} if lines else set()
        for option in options:
            if len(lines) < MAX_LINES and (end := self._end_of(option.goal)) not in ends:
                line = self._line(table, option, best.value)
                is_new = all(line.actions not in ([RESIGN], other.actions) for other in lines)
                if mask[line.actions[0]] and is_new:
                    lines.append(line)
                    ends.add(end)
        return lines

    def best_line(self, observation: Row, mask: Row) -> Line:
        best, _ = self._unmasked_best(self._read(observation), mask)
        return best if best.value and mask[best.actions[0]] else self.lines(observation, mask)[0]

    advise = best_line

    def judge(self, observation: Row, mask: Row, action: int) -> tuple[float, float] | None:
        table = self._read(observation)
        if (option := self._option_after(table, action)) is None:
            return None
        return self._position_value(table, mask)[0], self._value(option.like)

    def luck(self, before: Row, action: int, after: Row) -> float | None:
        if (shown := self.outcomes(before, action, after)) is None:
            return None
        outcomes, real = shown
        value = calibrated(self._calibration, outcomes.deals_left, np.array(real))
        return float(value) - self._mean(outcomes)

    def outcomes(self, before: Row, action: int, after: Row) -> tuple[Outcomes, float] | None:
        """If the action showed cards: what it might have shown, and the real cards' chance."""
        table = self._read(before)
        move = table.move_for(action) if action < DEAL else None
        if action == RESIGN or (move is not None and not table.after([move]).uncovered):
            return None
        return self._chance.of_step(table, move, self._read(after).tables)

    def estimate(self, observations: Row) -> NDArray[np.float64]:
        chances = [self._chance.of_position(self._read(opening)) for opening in observations]
        return calibrated(self._calibration, DEALS, np.array(chances))

    def stage(self, observation: Row) -> int:
        return DEALS - int(CARDS.split(observation)["deals_left"])

    def piles(self, observation: Row) -> list[Pile]:
        return piles_of(observation)

    def _read(self, observation: Row) -> KnownTable:
        refuse_fault(FAULTS, self._planner.read(CARDS.records(observation[None])))
        return KnownTable.of(self._planner.tables)

    def _mean(self, outcomes: Outcomes) -> float:
        values = calibrated(self._calibration, outcomes.deals_left, outcomes.chances)
        return min(float(outcomes.odds @ values), 1.0)

    def _value(self, goal: Goal) -> float:
        if goal.deals:
            return self._mean(self._chance.of_deal(goal.table))
        if goal.table.uncovered:
            return self._mean(self._chance.of_card(goal.table))
        return float(goal.table.is_won)

    def _option_after(self, table: KnownTable, action: int) -> Option | None:
        """The best that begins with a legal action; `None` if the action can be taken back."""
        if action >= DEAL:
            goal = Goal(table, action == DEAL, [])
            return Option([], goal, goal)
        move = table.move_for(action)
        if table.can_take_back(move):
            return None
        after = table.after([move])
        goal = self._adviser.goals(after)[0]
        on_the_way = self._routes.tidy(after)[0] == self._adviser.first_commitment(table)
        return Option([move], goal, self._adviser.goals(table)[0] if on_the_way else goal)

    def _options(self, table: KnownTable, mask: Row) -> list[Option]:
        """Those of the allowed actions and of the planner's candidates, best first."""
        by_action = (self._option_after(table, action) for action in np.flatnonzero(mask).tolist())
        by_planner = (Option([], goal, goal) for goal in self._adviser.goals(table))
        options = []
        for some, room in (
            (filter(None, by_action), DEALS_BY_ACTION),
            (by_planner, DEALS_BY_PLANNER),
        ):
            ranked = sorted(some, key=lambda option: -option.goal.log_odds)
            options += [option for option in ranked if not option.goal.deals]
            options += [option for option in ranked if option.goal.deals][:room]
        return sorted(options, key=lambda option: -self._value(option.like))

    def _position_value(self, table: KnownTable, mask: Row) -> tuple[float, bool]:
        """And whether it is that of a deal at once, on an empty column as the mask may allow."""
        goal = self._adviser.goals(table)[0]
        value = self._value(goal)
        if goal.deals and mask[DEAL] and not table.allows_deal:
            at_once = self._value(Goal(table, True, []))
            return max(value, at_once), at_once > value
        return value, False

    def _unmasked_best(self, table: KnownTable, mask: Row) -> tuple[Line, Goal]:
        value, at_once = self._position_value(table, mask)
        advice = ([], Goal(table, True, [])) if at_once else self._adviser.advice(table)
        if advice is None:
            return self._way_out(table, mask, value)
        moves, goal = advice
        return Line(self._adviser.actions(table, moves, goal.deals), value), goal

    def _way_out(self, table: KnownTable, mask: Row, highest: float) -> tuple[Line, Goal]:
        """In place of advice that would go in a circle: the best action that is sure not to."""
        actions = np.flatnonzero(mask).tolist() + ([] if table.deals_left else [RESIGN])
        if options := list(filter(None, (self._option_after(table, each) for each in actions))):
            option = max(options, key=lambda option: self._value(option.like))
            return self._line(table, option, highest), option.goal
        goal = self._adviser.any_deal(table)
        fills = self._adviser.actions(table, self._routes.short_way(table, goal.keys), goal.deals)
        return Line(fills, min(self._value(goal), highest)), goal

    def _detours(self, table: KnownTable, mask: Row, value: float) -> list[Line]:
        """One line that begins with an allowed move that can be taken back, if there is any.

        It is the shortest that does not just take the move back, or else such a move alone.
        """
        onward, alone = [], []
        for action in np.flatnonzero(mask[:DEAL]).tolist():
            if table.can_take_back(move := table.move_for(action)):
                after = table.after([move])
                rest, goal = self._adviser.advice(after) or ([], Goal(after, False, []))
                actions = self._adviser.actions(table, [move, *rest], goal.deals)
                if actions[0] == action:
                    onward.append(actions)
                alone.append([action])
        return [Line(actions, value) for actions in [*sorted(onward, key=len), *alone][:1]]

    def _line(self, table: KnownTable, option: Option, highest: float) -> Line:
        moves = option.moves + self._adviser.way(table.after(option.moves), option.goal)
        actions = self._adviser.actions(table, moves, option.goal.deals)
        return Line(actions, min(self._value(option.like), highest))

    def _end_of(self, goal: Goal) -> KnownTable:
        """Equal for goals that are not real alternatives."""
        return goal.table if goal.deals else self._routes.tidy(goal.table)[0]
