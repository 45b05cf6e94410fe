"""Train a language model on puzzles with TRL's GRPO, and grade it before and after.

Needs `pip install ".[trl]"`. The model must sometimes give a legal move, or it has no reward to
learn from.

    python examples/train_trl.py PokerSlide-v0 --model NAME_OR_FOLDER
"""

import argparse
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from solitaire_agents.language import CutOff, puzzle_reward, puzzles


def mean_reward(trainer: GRPOTrainer, rows: list[dict[str, Any]], max_tokens: int) -> float:
    """Of one sampled reply to each puzzle."""
    model, tokenizer, replies = trainer.model.eval(), trainer.processing_class, []
    for row in rows:
        prompt = tokenizer.apply_chat_template(
            row["prompt"], add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        tokens = model.generate(**prompt, max_new_tokens=max_tokens, do_sample=True, use_cache=True)
        new = tokens[0, prompt["input_ids"].shape[1] :]
        reply = tokenizer.decode(new, skip_special_tokens=True)
        replies.append(CutOff(reply) if len(new) == max_tokens else reply)
    return fmean(puzzle_reward(replies, **Dataset.from_list(rows).to_dict()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env_id", nargs="?", default="PokerSlide-v0")
    parser.add_argument("--model", required=True, help="a chat model for transformers")
    parser.add_argument("--steps", type=int, default=200, help="each trains on one new puzzle")
    parser.add_argument("--group", type=int, default=8, help="replies to each puzzle")
    parser.add_argument("--max-tokens", type=int, default=256, help="of a reply")
    parser.add_argument("--graded", type=int, default=100, help="validation puzzles")
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    parser.add_argument("--out", default="runs/grpo")
    given = parser.parse_args()

    config = GRPOConfig(
        output_dir=given.out,
        max_steps=given.steps,
        num_generations=given.group,
        per_device_train_batch_size=given.group,
        max_completion_length=given.max_tokens,
        mask_truncated_completions=True,  # The reward cannot tell that a reply was cut off.
        learning_rate=given.learning_rate,
        logging_steps=1,
        use_cpu=not torch.accelerator.is_available(),
        report_to="none",
    )
    training = Dataset.from_list(puzzles(given.env_id, "train", given.steps))
    validation = puzzles(given.env_id, "validation", given.graded)
    trainer = GRPOTrainer(given.model, puzzle_reward, config, training)

    before = mean_reward(trainer, validation, given.max_tokens)
    trainer.train()
    trainer.save_model()
    after = mean_reward(trainer, validation, given.max_tokens)
    print(f"On {given.graded} puzzles it scored {before:.3f} before, and scored {after:.3f} after.")
