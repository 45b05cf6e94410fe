"""Masked PPO in one file, in the style of CleanRL, on the native vector env with the raw network.

Needs `pip install ".[train]"`. Run it as: python examples/train_cleanrl.py [--steps N]
"""

import argparse
import time

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray

import solitaire_agents
from solitaire_agents.learning import SpiderRawNetwork

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env-id", default="Spider-1Suit-v0", help="any Spider id")
parser.add_argument("--steps", type=int, default=3_000_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--envs", type=int, default=512, help="games played at once")
parser.add_argument("--deals", default="validation", choices=["validation", "test"])
parser.add_argument("--games", type=int, default=1000, help="of the final evaluation")
args = parser.parse_args()

ROLLOUT, MINIBATCHES = 16, 8
LEARNING_RATE, MAX_GRAD_NORM = 7e-3, 0.5
GAMMA, GAE_LAMBDA = 0.99, 0.85
CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT = 0.2, 0.5, 0.01
MOVE_COST = 0.008  # Without it, a policy puts off the next deal with idle moves.
SEEN_AS = {"obs_type": "cards", "no_repeats": True}

torch.set_num_threads(1)
torch.manual_seed(args.seed)
# With same-step autoreset, every step is a move: none is spent on a reset.
envs = gym.make_vec(args.env_id, args.envs, reward="shaped", autoreset_mode="SameStep", **SEEN_AS)
network = SpiderRawNetwork()
optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5, fused=True)

shape = ROLLOUT, args.envs
observations = torch.zeros(*shape, *envs.single_observation_space.shape, dtype=torch.int8)
masks = torch.zeros(*shape, envs.single_action_space.n, dtype=torch.int8)
actions = torch.zeros(shape, dtype=torch.int64)
log_probs, rewards, goes_on, advantages = torch.zeros(4, *shape)
values = torch.zeros(ROLLOUT + 1, args.envs)


def evaluate_arrays(seen: NDArray, legal: NDArray) -> tuple[torch.Tensor, torch.Tensor]:
    with torch.no_grad():
        return network(torch.as_tensor(seen), torch.as_tensor(legal))


# Game `i` gets the seed `seed + i`, so the seeds of separate runs are kept apart.
seen, info = envs.reset(seed=args.seed * args.envs)
updates, wins, began = max(1, args.steps // (ROLLOUT * args.envs)), [], time.process_time()
for update in range(updates):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 * (1 - update / updates))

    # Play. The network gives an illegal action a logit so low that it is never drawn.
    for step in range(ROLLOUT):
        observations[step], masks[step] = map(torch.as_tensor, (seen, info["action_mask"]))
        logits, values[step] = evaluate_arrays(seen, info["action_mask"])
        drawn = torch.multinomial(logits.softmax(1), 1)
        actions[step] = drawn.flatten()
        log_probs[step] = logits.log_softmax(1).gather(1, drawn).flatten()
        seen, reward, terminated, truncated, info = envs.step(actions[step].numpy())
        rewards[step] = torch.as_tensor(reward) - MOVE_COST
        goes_on[step] = torch.as_tensor(~(terminated | truncated))
        if "final_info" in info:
            wins += info["final_info"]["is_success"][terminated | truncated].tolist()
        if (cut := truncated & ~terminated).any():  # Such a game was still worth something.
            last = np.stack(info["final_obs"][cut]), info["final_info"]["action_mask"][cut]
            rewards[step, cut] += GAMMA * evaluate_arrays(*last)[1]

    # Generalised advantage estimation.
    _, values[ROLLOUT] = evaluate_arrays(seen, info["action_mask"])
    later = torch.zeros(args.envs)
    for step in reversed(range(ROLLOUT)):
        error = rewards[step] + GAMMA * goes_on[step] * values[step + 1] - values[step]
        advantages[step] = later = error + GAMMA * GAE_LAMBDA * goes_on[step] * later
    returns = advantages + values[:ROLLOUT]

    # Learn, in one pass: fresh steps cost no more than a second look at old ones.
    rollout = observations, masks, actions, log_probs, advantages, returns
    for batch in torch.randperm(ROLLOUT * args.envs).chunk(MINIBATCHES):
        shown, legal, taken, before, advantage, target = (x.flatten(0, 1)[batch] for x in rollout)
        logits, value = network(shown, legal)
        now = logits.log_softmax(1)
        ratio = (now.gather(1, taken[:, None]).flatten() - before).exp()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        entropy = -(logits.softmax(1) * now).sum(1)
        loss = -gain + VALUE_WEIGHT * (value - target).square() - ENTROPY_WEIGHT * entropy
        optimizer.zero_grad()
        loss.mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRAD_NORM)
        optimizer.step()

    if (update + 1) % 25 == 0 and wins:
        steps = (update + 1) * ROLLOUT * args.envs
        print(f"{steps:>10,} steps: won {np.mean(wins):.0%} of {len(wins):,} training games")
        wins = []
print(f"Training took {time.process_time() - began:.0f} CPU-seconds.")


class Trained:
    """The network as an agent, which plays whole batches under the env arguments it names."""

    env_kwargs = SEEN_AS

    def act(self, observations: NDArray, masks: NDArray, first: object = None) -> NDArray[np.int64]:
        return evaluate_arrays(observations, masks)[0].argmax(1).numpy()


result = solitaire_agents.evaluate(Trained(), args.env_id, args.games, deals=args.deals)
print(f"On {args.deals} deals it won {result.win_rate:.1%} and scored {result.mean_score:.2f}.")
