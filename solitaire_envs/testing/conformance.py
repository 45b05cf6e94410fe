"""The checks that every game must pass, for whoever adds one."""

import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from solitaire_envs.cards import FIRST_CARD, LAST_CARD, NO_CARD
from solitaire_envs.checks.arguments import DEAL_SETS, whole_number
from solitaire_envs.core import hidden
from solitaire_envs.core.sampling import sample_actions
from solitaire_envs.core.states import States, episodes_in, kind_of, packed, unpacked
from solitaire_envs.errors import InputError
from solitaire_envs.game import Array, outcome_fields
from solitaire_envs.registry.ids import bare_id, load_game
from solitaire_envs.simulator import Simulator
from solitaire_envs.vector import SolitaireVectorEnv

FIRST_DEAL = DEAL_SETS["train"][0]


def check_game(env_id: str, games: int = 32, steps: int = 300, **arguments: Any) -> None:
    """Play random games, and check the game's parts against what the envs rely on.

    Optional parts are checked if the game has them. Run it once with `NUMBA_BOUNDSCHECK=1` too.

    Args:
        env_id: a registered id.
        games: how many games to play side by side.
        steps: the most steps to play of each.
        **arguments: the game's own arguments.

    Raises:
        AssertionError: names the first rule that is broken, with the deal and the step.
    """
    games, steps = whole_number("games", games, 1), whole_number("steps", steps, 1)
    _Checker(bare_id(env_id), games, steps, arguments).run()


class _Checker:
    def __init__(self, env_id: str, games: int, steps: int, arguments: dict[str, Any]) -> None:
        self.env_id, self.games, self.steps, self.arguments = env_id, games, steps, arguments
        self.game = load_game(env_id, **arguments)
        self.rng = np.random.default_rng(0)
        self.step: int | None = None
        self.check_parts()
        self.simulators = {
            obs_type: Simulator(env_id, obs_type=obs_type, **arguments)
            for obs_type in self.game.observations
        }
        self.simulator = self.simulators["features"]
        self.kind = kind_of(env_id, self.game)

    def run(self) -> None:
        for states, _ in self.play():
            self.check_outcome(states)
            self.check_observations(states)
            self.check_hidden_cards(states)
            if self.game.reader:
                self.check_reader(states)
        self.check_drawing(states)
        self.check_reuse()

    def play(self) -> Iterator[tuple[States, Array]]:
        """Each position of the games, with the actions that then follow."""
        states = self.simulator.deal(FIRST_DEAL + np.arange(self.games))
        for step in range(self.steps + 1):
            self.step = step
            actions = sample_actions(states.masks, self.rng)
            yield states, actions
            if states.over.all():
                return
            states, rewards = self.simulator.step(states, actions)
            self.require(np.isfinite(rewards), "a reward must be a finite number")

    def require(self, holds: Any, rule: str) -> None:
        """`holds` is one truth, or any number for each game."""
        broken = np.argwhere(~np.atleast_1d(holds))
        if len(broken):
            deal = FIRST_DEAL + int(broken[0, 0])
            where = "" if self.step is None else f" (deal {deal}, after {self.step} steps)"
            raise AssertionError(f"{self.env_id}: {rule}{where}")

    def episodes(self, states: States) -> Array:
        return episodes_in(self.kind, unpacked(self.kind, states))

    def check_parts(self) -> None:
        game = self.game
        fields = game.state.names or ()
        for name, dtype in outcome_fields(0):
            has_it = name in fields and game.state[name].base == dtype.base
            self.require(has_it, f"the state needs {name!r}, from outcome_fields")
        are_cards = ((game.pack >= FIRST_CARD) & (game.pack <= LAST_CARD)).all()
        is_pack = game.pack.dtype == np.int8 and game.pack.ndim == 1 and are_cards
        self.require(is_pack, "pack must be a row of card codes, as int8")
        self.require(
            "features" in game.observations, "the default obs_type, 'features', is missing"
        )
        if game.reader:
            self.require("cards" in game.observations, "a reader needs the obs_type 'cards'")
            self.require(game.hidden is not None, "a reader needs the part 'hidden'")

    def check_outcome(self, states: States) -> None:
        masks = states.masks
        self.require((masks == 0) | (masks == 1), "the mask must hold only 0 and 1")
        self.require(
            masks.any(axis=1) != states.over, "the mask must be all 0 exactly when the game is over"
        )
        self.require(states.over | ~states.won, "a won game must be over")

    def check_observations(self, states: States) -> None:
        for obs_type, simulator in self.simulators.items():
            layout, values = simulator.layout, simulator.observe(states)
            for name, within in layout.split((values >= 0) & (values <= layout.high)).items():
                self.require(within, f"the field {name!r} of {obs_type!r} must keep to its bounds")

    def check_hidden_cards(self, states: States) -> None:
        memory = unpacked(self.kind, states)
        for state in episodes_in(self.kind, memory)["game"]:
            hidden.reshuffle(self.game, state, int(self.rng.integers(2**63)))
        shuffled = packed(self.kind, memory)
        self.require_alike(states, shuffled, "must not depend on the order of the unseen cards")
        if self.game.hidden:
            resampled = self.simulator.resample_hidden(states, self.rng)
            rows, games = self.simulator.hidden_cards(shuffled), self.episodes(shuffled)["game"]
            self.require(
                [
                    sorted(row[row != NO_CARD].tolist())
                    == sorted(card for place in self.game.unseen(state) for card in place.tolist())
                    for row, state in zip(rows, games, strict=True)
                ],
                "hidden.write must give the cards that unseen does",
            )
            again = self.simulator.hidden_cards(self.simulator.resample_hidden(shuffled, 0))
            expected = self.simulator.hidden_cards(self.simulator.resample_hidden(resampled, 0))
            self.require(again == expected, "hidden.read must put back all that hidden.write gives")
            self.require_alike(states, resampled, "must not be changed by hidden.read")

    def require_alike(self, states: States, others: States, rule: str) -> None:
        for obs_type, simulator in self.simulators.items():
            alike = simulator.observe(states) == simulator.observe(others)
            self.require(alike, f"the observation {obs_type!r} {rule}")
        self.require(states.scores == others.scores, f"the score {rule}")

    def check_reader(self, states: States) -> None:
        seen = self.simulators["cards"].observe(states)
        try:
            guesses = self.simulator.from_observations(seen, self.rng)
        except InputError as error:
            raise AssertionError(
                f"{self.env_id}: the reader must accept what play reaches, "
                f"but after {self.step} steps says that {error}"
            ) from None
        self.require_alike(states, guesses, "must come back from the reader as it was")
        self.require(
            self.simulator.unseen(guesses) == self.simulator.unseen(states),
            "the reader must hide exactly the unseen cards",
        )
        # A history, or a resignation, can forbid what the observation alone allows.
        allowed = guesses.masks >= states.masks
        if self.game.resign is not None:
            allowed[:, self.game.resign] = True
        self.require(allowed, "the reader's mask must allow every legal action")
        self.check_outcome(guesses)

    def check_drawing(self, states: States) -> None:
        try:
            drawing = importlib.import_module(self.game.drawing)
        except ModuleNotFoundError as error:
            if error.name == self.game.drawing:  # A game plays without one.
                return
            raise
        state = self.episodes(states)["game"][0]
        self.require(
            hasattr(drawing.text(state), "plain"), "the drawing's text must be a rich Text"
        )

    def check_reuse(self) -> None:
        """The envs start each game in the state of the last, where the simulator's is zeroed."""
        envs = SolitaireVectorEnv(self.env_id, self.games, **self.arguments)
        envs.reset(seed=0)
        for _ in range(self.step or 1):
            envs.step(sample_actions(envs.action_masks(), self.rng))
        envs.reset(options={"deal": FIRST_DEAL + np.arange(self.games)})
        ended = np.zeros(self.games, np.bool_)
        rule = "start must set every field that a game relies on, since states are reused"
        for states, actions in self.play():
            used = envs.clone_state()
            used[ended] = states[ended]
            self.require_alike(states, used, f"differs in a used env: {rule}")
            self.require(states.masks == used.masks, f"the mask differs in a used env: {rule}")
            ended |= states.over
            envs.step(actions)
