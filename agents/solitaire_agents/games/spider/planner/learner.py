"""The network's parameters and their optimiser, AdamW."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.games.spider.planner.evaluators import Evaluators
from solitaire_agents.games.spider.planner.features import FEATURES, STAGES
from solitaire_agents.games.spider.planner.gradient import add_gradient, forward_passes
from solitaire_agents.games.spider.planner.network import HEADS, NETWORK, OUTPUTS, WHOLE_UNITS
from solitaire_agents.games.spider.planner.selfplay import Game
from solitaire_agents.storage.tensor_files import Tensors
from solitaire_envs.for_agents import needs_extra

with needs_extra("train"):
    import torch

# The player uses a running mean of the weights, which is far less noisy: over about this share of
# the steps so far, up to a limit.
AVERAGED_SHARE, MOST_AVERAGED = 1 / 8, 2000
RATE, WEIGHT_DECAY = 2e-3, 0.03
EARLY_STEPS = 4000  # Beyond these, the rate falls as the square root of the steps.
# Large, so that a rare feature moves by its evidence and not by a full step.
EPSILON = 0.5

# A head's weights are a mix of parts, so that heads share what they learn: one part for all,
# one for each kind of end, overlapping ones for early, middle and late stages, and one of its own.
_stage, _kind = np.divmod(np.arange(HEADS), 2)
_near = np.maximum(0, 1 - abs(_stage - np.linspace(0, STAGES - 1, 3)[:, None]) / (STAGES / 2))
MIXING = torch.tensor(
    np.vstack([np.ones(HEADS), 0.5 * (_kind == [[0], [1]]), 0.7 * _near, 0.4 * np.eye(HEADS)]),
    dtype=torch.float32,
)
DIRECT_SCALE = 0.1  # Hundreds of direct weights add up in one position.
FORMULA_WEIGHT = 0.5  # At first.


class Learner:
    def __init__(self, seed: int, start: Evaluators) -> None:
        """Begin with the network of `start` or, if it has none, with small random weights."""
        if not start["network"]["inputs"].any():
            rng, network = np.random.default_rng(seed), np.zeros(1, NETWORK)[0]
            network["inputs"] = rng.normal(0, 0.05, (FEATURES, WHOLE_UNITS))
            network["outputs"] = rng.normal(0, 0.02, OUTPUTS)
            network["formula_weights"] = FORMULA_WEIGHT
        else:
            network = start["network"][0]
        unmix = np.linalg.pinv(MIXING.numpy())
        first = {
            "inputs": network["inputs"],
            "direct": network["direct"] @ unmix / DIRECT_SCALE,
            "outputs": unmix.T @ network["outputs"],
            "formula_weights": (network["formula_weights"] - FORMULA_WEIGHT) @ unmix / DIRECT_SCALE,
        }
        self._parameters = {
            name: torch.tensor(values, dtype=torch.float32, requires_grad=True)
            for name, values in first.items()
        }
        self._optimizer = torch.optim.AdamW(
            self._parameters.values(), RATE, eps=EPSILON, weight_decay=WEIGHT_DECAY, fused=True
        )
        self._passes = forward_passes()
        self.average, self.steps = self._network(self._layers()), 0

    def _layers(self) -> dict[str, torch.Tensor]:
        own = self._parameters
        return {
            "inputs": own["inputs"],
            "direct": DIRECT_SCALE * own["direct"] @ MIXING,
            "outputs": MIXING.T @ own["outputs"],
            "formula_weights": FORMULA_WEIGHT + DIRECT_SCALE * own["formula_weights"] @ MIXING,
        }

    @staticmethod
    def _network(layers: dict[str, torch.Tensor]) -> NDArray[Any]:
        return np.array([tuple(layer.detach().numpy() for layer in layers.values())], NETWORK)

    def learn(self, games: list[Game], trace_decay: float, contrast: float) -> None:
        """Take one step."""
        layers = self._layers()
        network, slope = self._network(layers), np.zeros(1, NETWORK)
        for decisions, target in games:
            for decision in reversed(decisions):
                chance = add_gradient(network, slope, decision, target, contrast, self._passes)
                target = trace_decay * target + (1 - trace_decay) * chance
        self._optimizer.zero_grad()
        slopes = [torch.from_numpy(slope[name][0]) for name in layers]
        torch.autograd.backward(list(layers.values()), slopes)
        self._optimizer.param_groups[0]["lr"] = RATE / (1 + self.steps / EARLY_STEPS) ** 0.5
        self._optimizer.step()
        self.steps += 1
        average = self.average.view(np.float32)
        average += (network.view(np.float32) - average) / min(
            AVERAGED_SHARE * self.steps + 1, MOST_AVERAGED
        )

    def state(self) -> Tensors:
        tensors = {"average": self.average.view(np.float32), "steps": np.array([self.steps])}
        for name, parameter in self._parameters.items():
            tensors[name] = parameter.detach().numpy()
            for key, value in self._optimizer.state[parameter].items():
                tensors[f"{name}.{key}"] = value.numpy()
        return tensors

    def restore(self, tensors: Tensors) -> None:
        self.average, self.steps = tensors["average"].view(NETWORK), int(tensors["steps"][0])
        for name, parameter in self._parameters.items():
            parameter.data = torch.from_numpy(tensors[name])
            self._optimizer.state[parameter] = {
                key.removeprefix(f"{name}."): torch.from_numpy(value)
                for key, value in tensors.items()
                if key.startswith(f"{name}.")
            }
