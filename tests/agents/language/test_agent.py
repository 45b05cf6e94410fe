import functools
import hashlib
import itertools
import json
import subprocess
import sys

import gymnasium as gym
import pytest

from harness.models import REPLY_FORMS, Scripted, first_listed, listed_moves
from solitaire_agents import compare, evaluate, make, records
from solitaire_agents.language import CutOff, LanguageAgent
from solitaire_envs import ENV_IDS, deck, text
from solitaire_envs.errors import InputError

POKER, SPIDER = "PokerSlide-v0", "Spider-4Suit-v0"
DEAL = 1_000_000


def play(ask, env_id=POKER, games=1, agent=None, **options):
    player = LanguageAgent(env_id, ask, **agent or {})
    return evaluate(player, env_id, games, first_deal=DEAL, **options)


@functools.cache
def planners_game(env_id):
    """Its actions, its moves as typed, and its score."""
    planner, env = make("planner", env_id, effort=0.05), gym.make(env_id, obs_type="cards")
    (seen, info), actions, moves = env.reset(options={"deal": DEAL}), [], []
    while info["action_mask"].any():
        actions.append(int(planner.act(seen[None], info["action_mask"][None])[0]))
        moves.append(text.move_name(env_id, seen, actions[-1]))
        seen, *_, info = env.step(actions[-1])
    return actions, moves, info["score"]


@pytest.mark.slow
@pytest.mark.parametrize("form", REPLY_FORMS)
@pytest.mark.parametrize(("env_id", "at_once"), [(POKER, 1), (SPIDER, 4)])
def test_a_model_that_gives_the_planners_moves_gets_its_result(env_id, at_once, form, tmp_path):
    actions, moves, score = planners_game(env_id)
    groups = [", ".join(moves[at : at + at_once]) for at in range(0, len(moves), at_once)]
    result = play(Scripted(map(form.format, groups)), env_id, out=tmp_path / "games.jsonl")
    assert (result.mean_score, result.calls, result.refused_rate) == (score, len(groups), 0)
    assert records.find_game(tmp_path / "games.jsonl").actions == actions


def test_a_refused_reply_is_asked_again_with_the_reason_and_counted():
    ask = Scripted(itertools.cycle(["l0", "r3", None, "t1"]))
    result = play(ask)
    assert (result.calls, result.refused_rate, result.truncated) == (36, 0.25, 0)

    ask = Scripted(itertools.chain(["<think>Hm.</think>2 l0"], itertools.repeat("l0")))
    play(ask)
    *before, said, told = ask.asked[1]
    assert (before, said) == (ask.asked[0], {"role": "assistant", "content": "2 l0"})
    assert "Reserve 2 holds no card yet." in told["content"]
    assert len(ask.asked[2]) == 2


@pytest.mark.parametrize("env_id", [POKER, SPIDER])
def test_a_model_with_no_legal_move_forfeits_and_gets_no_move_made_for_it(env_id, tmp_path):
    result = play(lambda _: "Hello!", env_id, out=tmp_path / "games.jsonl")
    assert (result.calls, result.refused_rate, result.truncated, result.forfeited) == (5, 1, 1, 1)
    assert result.mean_score == 0
    arrays = records.to_arrays(tmp_path / "games.jsonl")
    assert (arrays["observations"] == arrays["observations"][0]).all()


@pytest.mark.slow
def test_a_record_with_a_forfeit_can_be_reviewed(solitaire, tmp_path):
    replies = Scripted(itertools.chain(["l0, l0"], itertools.repeat(None)))
    play(replies, agent={"model": "m"}, out=tmp_path / "a.jsonl")
    status, output, errors = solitaire("review", tmp_path / "a.jsonl", "--effort=0.1", "--json")
    assert status == 0, errors
    assert json.loads(output)["loss_per_game"] > 0


def test_the_moves_of_a_reply_stop_at_the_first_illegal_one_and_the_model_is_told():
    ask = Scripted(itertools.chain(["l0, 1 t1, b2"], itertools.repeat("r0")))
    assert play(ask).calls == 27
    told = ask.asked[1][-1]["content"]
    assert 'stopped before "1 t1". Reserve 1 holds no card yet.' in told
    assert "oldest first: l0\n" in told


def test_the_prompt_has_the_evaluations_rules_the_position_and_the_legal_moves():
    rules = {"deal_on_empty": True, "max_episode_steps": 2}
    ask = Scripted(["d", "d"])
    result = play(ask, SPIDER, env_kwargs=rules)
    assert (result.truncated, result.forfeited) == (1, 0)
    system, user = (message["content"] for message in ask.asked[0])
    own, usual = (set(text.instructions(SPIDER, **each).splitlines()) for each in (rules, {}))
    assert len(own - usual) == 2 and own - usual <= set(system.splitlines())
    assert "Answer with one move" not in system
    seen, info = gym.make(SPIDER, obs_type="cards").reset(options={"deal": DEAL})
    assert text.describe(SPIDER, seen).strip() in user
    actions = [text.parse_move(SPIDER, seen, move) for move in listed_moves(ask.asked[0])]
    assert actions == info["action_mask"].nonzero()[0].tolist()


@pytest.mark.parametrize("open_cards", [False, True])
def test_the_prompt_depends_on_neither_the_deal_number_nor_a_card_that_is_hidden(open_cards):
    cards, asked = list(deck(SPIDER, DEAL)), []
    for start in {"first_deal": DEAL, "games": 1}, {"deck": cards[9::-1] + cards[10:], "seed": 5}:
        agent = LanguageAgent(SPIDER, ask := Scripted([None]), tries=1)
        evaluate(agent, SPIDER, env_kwargs={"open_cards": open_cards}, **start)
        asked.append(ask.asked)
    assert (asked[0] == asked[1]) != open_cards


def test_other_wording_needs_another_version():
    asked = []
    for env_id in ENV_IDS:
        ask = Scripted([None, "d, l0" if "Spider" in env_id else "l0, 1 l0", *[None] * 5])
        note = play(ask, env_id).agent_note
        asked.append(ask.asked)
    wording = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:8]
    assert (note.split(", ")[-1], wording) == ("prompt 1", "5212250c")


def failing_after(calls):
    def replies():
        yield from itertools.islice(itertools.cycle(["l0", CutOff("r1"), "t2, b3"]), calls)
        raise ConnectionError

    return Scripted(replies())


def test_after_a_failure_the_run_carries_on_and_repeats_no_call(tmp_path):
    whole, broken = tmp_path / "whole.jsonl", tmp_path / "broken.jsonl"
    named = {"model": "m"}
    expected = play(failing_after(999), games=3, agent=named, out=whole)
    with pytest.raises(ConnectionError):
        play(failing_after(39), games=3, agent=named, out=broken)
    assert records.verify(broken) == 1
    for file in (tmp_path / "broken.jsonl.transcripts").iterdir():
        file.write_text(file.read_text() + '{"prompt": "cut sh')

    result = play(ask := failing_after(999), games=3, agent=named, out=broken)
    assert (result.resumed, result.resumed_on_trust) == (1, True)
    assert len(ask.asked) == expected.calls - 39
    assert (result.calls, result.refused_rate) == (expected.calls, expected.refused_rate)
    assert broken.read_bytes() == whole.read_bytes()
    assert compare(whole, broken).games == 3


def test_a_game_names_its_transcript_which_has_every_call(tmp_path):
    play(ask := failing_after(999), agent={"model": "m"}, out=tmp_path / "a.jsonl")
    name = records.find_game(tmp_path / "a.jsonl").model_usage.transcript
    lines = (tmp_path / "a.jsonl.transcripts" / name).read_text().splitlines()
    header, *calls = map(json.loads, lines)
    assert header["system"] == ask.asked[0][0]["content"]
    assert [call["prompt"] for call in calls] == [asked[-1]["content"] for asked in ask.asked]
    assert [call["reply"] for call in calls[:3]] == ["l0", "r1", "t2, b3"]
    assert "cut off" in calls[1]["refused"] and calls[0]["refused"] is None


@pytest.mark.parametrize("change", [{"model": "n"}, {"settings": {"top_p": 1}}, {"tries": 2}])
def test_another_model_or_setting_cannot_carry_a_record_on(change, tmp_path):
    play(first_listed, agent={"model": "m"}, out=tmp_path / "a.jsonl")
    with pytest.raises(InputError, match="other settings"):
        play(Scripted([]), games=2, agent={"model": "m"} | change, out=tmp_path / "a.jsonl")


def test_an_unnamed_model_must_repeat_the_stored_games(tmp_path):
    play(lambda _: "l0", out=tmp_path / "a.jsonl")
    assert play(lambda _: "l0", games=2, out=tmp_path / "a.jsonl").resumed == 1
    with pytest.raises(InputError, match="another player"):
        play(lambda _: "l1", games=2, out=tmp_path / "a.jsonl")


def test_transcripts_that_are_not_the_records_own_are_never_played(tmp_path):
    out, named = tmp_path / "a.jsonl", {"model": "m"}
    with pytest.raises(ConnectionError):
        play(failing_after(3), agent=named, out=out)
    (file,) = (tmp_path / "a.jsonl.transcripts").iterdir()
    kept = file.read_text()
    for old, new in ("Legal", "Other"), ("m, 5", "n, 5"), ("{", "["), ('"l0"', "7"):
        file.write_text(kept.replace(old, new))
        with pytest.raises(InputError, match="not this model's transcript"):
            play(first_listed, agent=named, out=out)
    out.unlink()
    with pytest.raises(InputError, match="an earlier record"):
        play(first_listed, agent=named, out=out)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="ask must be a function"):
        LanguageAgent(POKER, "gpt")
    with pytest.raises(InputError, match="text or None, not dict"):
        play(lambda _: {"content": "l0"})
    with pytest.raises(InputError, match="made for Spider-4Suit-v0, not Spider-1Suit-v0"):
        evaluate(LanguageAgent(SPIDER, first_listed), "Spider-1Suit-v0", 1)


def test_the_package_imports_no_model_library():
    code = "import sys, solitaire_agents.language; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "solitaire_agents.language" in loaded.split()
    assert {"openai", "inspect_ai", "torch", "transformers", "trl"}.isdisjoint(loaded.split())
