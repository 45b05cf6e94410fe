import runpy
from pathlib import Path

import gymnasium as gym

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "language_model.py")
POKER = "PokerSlide-v0"


def test_a_scripted_model_gets_the_score_of_its_moves_and_hears_why_one_was_refused():
    prompts, replies = [], iter(["Let me think.", *["Row 2 looks weak.\n\n**L2**\n"] * 27])

    def model(prompt):
        prompts.append(prompt)
        return next(replies)

    result = runpy.run_path(EXAMPLE)["evaluate"](model, POKER, games=1)
    env = gym.make(POKER, obs_type="cards")
    env.reset(options={"deal": 1_000_000})
    score = [env.step(2)[-1]["score"] for _ in range(27)][-1]
    assert result == {"won": 0, "score": score, "refused": 1 / 28} and score > 0
    assert ["is not a move" in prompt for prompt in prompts[:3]] == [False, True, False]
    assert all("hand: " in prompt and "\nstock:" not in prompt for prompt in prompts)


def test_the_script_plays_with_its_stand_in_or_a_named_model(monkeypatch, capsys):
    for model, refused in (([], "0%"), (["--model=string:capwords"], "100%")):
        arguments = ["Spider-1Suit-v0", "--games=1", "--max-steps=5", *model]
        monkeypatch.setattr("sys.argv", [EXAMPLE, *arguments])
        runpy.run_path(EXAMPLE, run_name="__main__")
        assert f"; {refused} of its moves were refused" in capsys.readouterr().out
