"""Distils the planner's move values into a small Poker Slide network.

Needs `pip install ".[train]"`. Run it as: python examples/distil_values.py [--games N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

import solitaire_agents
from solitaire_agents import records
from solitaire_agents.learning import PokerSlideRawNetwork

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=100, help="how many are labelled")
parser.add_argument("--epochs", type=int, default=20)
args = parser.parse_args()

ENV_ID, FIRST_TRAINING_DEAL = "PokerSlide-v0", 2**32
BATCH, TEMPERATURE = 64, 10  # A move that loses 10 points gets 1/e of the best one's weight.

# Any player's games will do, since the labels are the planner's.
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "games.jsonl"
    solitaire_agents.evaluate("ppo", ENV_ID, args.games, first_deal=FIRST_TRAINING_DEAL, out=path)
    arrays = records.to_arrays(path, obs_type="cards", values=True)
observations, masks = torch.as_tensor(arrays["observations"]), torch.as_tensor(arrays["masks"])
action_values = torch.as_tensor(arrays["action_values"]).nan_to_num(-torch.inf)  # NaN is illegal.
targets = (action_values / TEMPERATURE).softmax(dim=1)

torch.set_num_threads(1)
torch.manual_seed(0)
network = PokerSlideRawNetwork()


class Student:
    def __init__(self) -> None:
        self.env_kwargs = {"obs_type": "cards"}

    def act(self, observations: NDArray, masks: NDArray, first: NDArray) -> NDArray[np.int64]:
        with torch.no_grad():
            logits, _ = network(torch.as_tensor(observations), torch.as_tensor(masks))
        return logits.argmax(dim=1).numpy()


def report(when: str) -> None:
    result = solitaire_agents.evaluate(Student(), ENV_ID, 100, deals="validation")
    print(f"{when}, the network scored {result.mean_score:.1f} on 100 validation deals.")


report("Untrained")
optimizer = torch.optim.AdamW(network.parameters(), 3e-3)
for _ in range(args.epochs):
    for rows in torch.randperm(len(observations)).split(BATCH):
        logits, _ = network(observations[rows], masks[rows])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, targets[rows]).backward()
        optimizer.step()
report(f"After {len(observations):,} labelled positions")
