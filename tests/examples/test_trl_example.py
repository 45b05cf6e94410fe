"""The TRL example, on a tiny model that is made here. `make test-trl` installs what it needs."""

import re
import sys
from pathlib import Path

import pytest

from harness.examples import run_on_terminal

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(Path(sys.prefix).name != ".venv-trl", reason="run `make test-trl`"),
]

WORDS = ["<end>", "<other>", "l0", "l7", "pass"]  # Only one is a legal move.


def save_untrained_model(folder):
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<other>")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.Split("\n", "removed")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", pad_token="<end>"
    )
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}\n{% endfor %}"
    tokenizer.save_pretrained(folder)
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = transformers.LlamaConfig(
        vocab_size=len(WORDS), num_hidden_layers=1, bos_token_id=None, eos_token_id=0, **sizes
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)


def test_a_model_learns_from_the_puzzles_reward_to_answer_with_a_legal_move(tmp_path):
    save_untrained_model(tmp_path / "tiny")
    briefly = ["--steps=30", "--group=32", "--max-tokens=3", "--graded=20", "--learning-rate=0.03"]
    output = run_on_terminal("train_trl.py", ["--model=tiny", *briefly], tmp_path)
    before, after = map(float, re.findall(r"scored ([\d.]+)", output))
    assert before < 0.05 < after, output
    assert (tmp_path / "runs" / "grpo" / "model.safetensors").exists()
