"""The three render modes through the adapters."""

import copy
import io
import itertools
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from PIL import ImageFont

from harness import ONE_ID_A_GAME, POKER_SLIDE, stacked
from harness.positions import random_game, scripted
from harness.pseudo_terminal import COLOUR, screen_after
from solitaire_envs import deck
from solitaire_envs.drawing import sprites, terminal
from solitaire_envs.drawing.canvas import Canvas


@pytest.fixture
def waits(monkeypatch):
    """Standard output counts as a terminal, whose waits are noted and not sat through."""
    noted = []
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "100")
    monkeypatch.setattr(terminal.time, "sleep", noted.append)
    monkeypatch.setattr(terminal.time, "monotonic", lambda: 0.0)
    return noted


def texts(env_id, steps):
    env = gym.make(env_id, render_mode="ansi")
    return [COLOUR.sub("", env.render()) for _ in random_game(env, 0, steps)]


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_frame_shows_neither_hidden_cards_nor_the_deal_number(env_id, mode):
    env = gym.make(env_id, render_mode=mode).unwrapped
    frames = []
    for _ in random_game(env, deal=123456, steps=8):
        frames.append(env.render())
        state = env.clone_state()
        env.resample_hidden(1)
        assert np.array_equal(env.render(), frames[-1])
        env.restore_state(state)
    assert not any(map(np.array_equal, frames, frames[1:]))
    env.reset(options={"deck": deck(env_id, 123456)})
    assert np.array_equal(env.render(), frames[0])


@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_a_picture_has_one_size_and_needs_no_font_file(env_id, monkeypatch):
    truetype = ImageFont.truetype

    def only_from_memory(font, *arguments, **keywords):
        assert hasattr(font, "read")
        return truetype(font, *arguments, **keywords)

    monkeypatch.setattr(ImageFont, "truetype", only_from_memory)
    for cached in (sprites.font, sprites.face, sprites.lettering):
        cached.cache_clear()
    env = gym.make(env_id, render_mode="rgb_array")
    for _ in random_game(env, deal=0, steps=30):
        picture = env.render()
        assert (picture.shape, picture.dtype) == ((720, 960, 3), np.uint8)


def test_the_font_has_every_letter_that_a_picture_uses(monkeypatch):
    written, lettering = set(), sprites.lettering
    monkeypatch.setattr(
        sprites, "lettering", lambda words, *rest: written.update(words) or lettering(words, *rest)
    )
    for env_id in ONE_ID_A_GAME:
        env = gym.make(env_id, render_mode="rgb_array")
        for _ in random_game(env, deal=0, steps=30):
            env.render()
    assert "-" in written and "".join(written).isascii()


def test_a_column_of_any_height_is_in_the_picture_with_every_name_in_sight(monkeypatch):
    names, placed = {}, []
    face, put = sprites.face, Canvas.put

    def noted_face(label, *rest):
        sprite = face(label, *rest)
        names[id(sprite)] = label
        return sprite

    def noted_put(canvas, sprite, left, top):
        assert left + sprite.width <= 960 and top + sprite.height <= 720
        if id(sprite) in names and left < 110:
            placed.append((left, top, names[id(sprite)]))
        put(canvas, sprite, left, top)

    monkeypatch.setattr(sprites, "face", noted_face)
    monkeypatch.setattr(Canvas, "put", noted_put)
    script = stacked.tallest_column()
    actions, script.actions = script.actions, []
    env = scripted(script, "rgb_array")
    for face_up, action in enumerate(actions, 2):
        env.step(action)
        placed.clear()
        env.render()
        assert len(placed) == face_up and placed == sorted(placed)
        for (left, top, _), (next_left, next_top, _) in itertools.pairwise(placed):
            assert next_top - top >= 13 or next_left - left >= 40
    assert [name for *_, name in placed[:3] + placed[-1:]] == ["K♠", "Q♥", "J♥", "A♦"]
    assert len(placed) == 78


@pytest.mark.parametrize("width", [80, 50])
@pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
def test_human_redraws_in_place_at_the_frame_rate(env_id, width, waits, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    print("what came before")
    list(random_game(gym.make(env_id, render_mode="human"), 0, steps=12))
    expected = "what came before\n" + texts(env_id, 12)[-1]
    assert screen_after(capsys.readouterr().out, width) == screen_after(expected, width)
    assert waits == [0.0] + [0.25] * 12


def test_human_keeps_a_tall_boards_heading_on_the_terminal(waits, capsys, monkeypatch):
    monkeypatch.setenv("LINES", "24")
    scripted(stacked.tallest_column(), "human")
    screen = screen_after(capsys.readouterr().out, height=24)
    assert screen.startswith(" Stock 0") and screen.count("Stock") == 1 and "A♦" in screen


@pytest.mark.parametrize("mode", ["human", "ansi"])
@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize("env_id", ["Spider-4Suit-v0", POKER_SLIDE])
def test_letters_stand_in_for_suits_that_the_output_lacks(env_id, encoding, mode, monkeypatch):
    expected = "\n".join(texts(env_id, 3)).translate(str.maketrans("♠♥♦♣", "SHDC"))
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    env = gym.make(env_id, render_mode=mode)
    for _ in random_game(env, 0, steps=3):
        print(f"{env.render()}\n" if mode == "ansi" else "", end="")
    sys.stdout.seek(0)
    shown = sys.stdout.read()
    pairs = zip(shown.rstrip(), expected.rstrip(), strict=True)
    assert all(symbol == wanted for symbol, wanted in pairs if wanted.isascii())
    assert "?" not in shown


def test_the_frame_rate_is_the_envs_own(waits):
    env = gym.make(POKER_SLIDE, render_mode="human")
    env.metadata["render_fps"] = 20
    list(random_game(env, 0, steps=1))
    assert waits == [0.0, 0.05]
    env.metadata["render_fps"] = 0
    with pytest.raises(ValueError, match="render_fps must be above 0"):
        env.reset()


def test_human_into_a_pipe_is_plain_frames_without_waiting(capsys, monkeypatch):
    monkeypatch.setattr(terminal.time, "sleep", lambda _: pytest.fail("it waited"))
    env = gym.make(POKER_SLIDE, render_mode="human")
    list(random_game(env, 0, steps=2))
    assert capsys.readouterr().out == "\n".join(texts(POKER_SLIDE, 2))
    assert env.render() is None


def test_a_batch_draws_each_of_its_games(waits, capsys):
    singles = []
    for deal in (3, 4):
        env = gym.make(POKER_SLIDE, render_mode="ansi")
        env.reset(options={"deal": deal})
        singles.append(env.render())
    envs = gym.make_vec(POKER_SLIDE, 2, render_mode="ansi")
    envs.reset(options={"deal": [3, 4]})
    assert envs.render() == tuple(singles)
    envs = gym.make_vec(POKER_SLIDE, 2, render_mode="human")
    for deals in ([0, 1], [3, 4]):
        envs.reset(options={"deal": deals})
    assert screen_after(capsys.readouterr().out) == screen_after("\n".join(singles))


@pytest.mark.parametrize("mode", ["ansi", "human", "rgb_array"])
def test_an_env_that_has_drawn_can_be_copied_and_pickled(mode):
    env = gym.make(POKER_SLIDE, render_mode=mode).unwrapped
    env.reset(seed=0)
    frame, board = env.render(), env.board()
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert np.array_equal(twin.render(), frame) and twin.board() == board
        twin.step(0)
        assert twin.board() != board == env.board()
        if mode != "human":  # That mode returns no frame.
            assert not np.array_equal(twin.render(), env.render())


@pytest.mark.slow
def test_drawing_libraries_load_on_the_first_render():
    program = """
import sys, gymnasium as gym, solitaire_envs
env = gym.make("PokerSlide-v0", render_mode="rgb_array")
env.reset(); env.step(0)
print(sorted({"PIL", "rich"} & set(sys.modules)))
env.render()
print(sorted({"PIL", "rich"} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["[]", "['PIL', 'rich']"], run.stderr
