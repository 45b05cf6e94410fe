"""Open cards are the evaluator's choice, and are always shown."""

import json

import numpy as np
import pytest

from solitaire_agents import compare, evaluate, make, records
from solitaire_agents.interface.open_cards import agent_under
from solitaire_agents.registry import factories
from solitaire_envs import poker_slide

POKER, SPIDER = "PokerSlide-v0", "Spider-1Suit-v0"
OPEN = {"open_cards": True}


class Peeker:
    needs_open_cards = True

    def __init__(self, env_id=POKER, seed=0):
        self.env_kwargs, self.seen = {"obs_type": "cards"}, []

    def act(self, observations, masks, first=None):
        self.seen.append(observations.copy())
        return masks.argmax(axis=1)


@pytest.fixture
def peeker(monkeypatch):
    """A built-in agent, named peeker, that needs open cards."""
    monkeypatch.setitem(
        factories.GENERAL_AGENTS, "peeker", "solitaire_agents.registry.factories:Peeker"
    )
    monkeypatch.setattr(factories, "Peeker", Peeker, raising=False)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "env_id"), [("random", POKER), ("greedy", SPIDER)])
def test_a_built_in_fair_agent_plays_the_same_games_with_open_cards(name, env_id, tmp_path):
    fair, opened = tmp_path / "fair", tmp_path / "open"
    assert not evaluate(name, env_id, 5, env_kwargs={"open_cards": False}, out=fair).open_cards
    result = evaluate(name, env_id, 5, env_kwargs=OPEN, out=opened)
    assert list(records.read_games(fair)) == list(records.read_games(opened))
    assert (result.open_cards, result.agent_note) == (True, "not shown the hidden cards")
    assert "open_cards" not in fair.read_text()
    assert records.read_header(opened).rules["open_cards"] is True
    assert records.audit(opened).warnings == ["The cards were open, so this is not fair play."]

    for pair in (fair, opened), (opened, fair):
        with pytest.raises(ValueError, match=r"open was made with open cards and .*fair without"):
            compare(*pair)
    with pytest.raises(ValueError, match="open_cards is None against True"):
        evaluate(name, env_id, 6, env_kwargs=OPEN, out=fair)


@pytest.mark.parametrize(("ignores", "layout"), [(False, "OPEN_FEATURES"), (True, "FEATURES")])
def test_a_users_function_sees_the_hidden_cards_unless_it_says_not_to(ignores, layout):
    sizes = set()

    def policy(observation, mask):
        sizes.add(len(observation))
        return mask.argmax()

    policy.ignores_open_cards = ignores
    evaluate(policy, POKER, 1, env_kwargs=OPEN)
    assert sizes == {getattr(poker_slide, layout).size}


def test_an_agent_that_needs_open_cards_gets_them(peeker):
    for agent in Peeker(), make("peeker", POKER):
        assert evaluate(agent, POKER, 1, env_kwargs=OPEN).agent_note == ""
        assert np.count_nonzero(poker_slide.OPEN_CARDS.split(agent.seen[1])["hidden"]) == 26
        assert agent_under(agent, "peeker", POKER, OPEN) is agent


def test_without_them_it_is_refused_before_any_record_or_game(peeker, solitaire, tmp_path):
    for others in ["--out", tmp_path / "games"], ["--agent=random", "--games=1000000"]:
        status, shown, errors = solitaire("eval", POKER, *others, "--agent=peeker")
        assert (status, shown) == (2, "")
        assert "peeker must see the hidden cards: pass --open-cards" in errors
    assert list(tmp_path.iterdir()) == []


def test_no_agent_can_choose_them(solitaire):
    agent = Peeker()
    agent.env_kwargs |= OPEN
    with pytest.raises(ValueError, match="'open_cards' in env_kwargs; an agent may choose only"):
        evaluate(agent, POKER, 1)
    status, _, errors = solitaire("eval", POKER, "--agent=random", "--set=open_cards=true")
    assert (status, "takes no argument 'open_cards'" in errors) == (2, True)


def test_every_output_shows_them(solitaire, tmp_path):
    out = tmp_path / "games"
    command = "eval", POKER, "--agent=random", "--games=2", "--open-cards", "--out", out
    assert solitaire(*command)[1].startswith("PokerSlide-v0 with open cards, 2 test deals")
    assert json.loads(solitaire(*command, "--json")[1])["open_cards"] is True
    for form in [], ["--markdown"]:
        assert solitaire("compare", out, out, *form)[1].startswith("PokerSlide-v0 with open cards")
    assert "The cards were open" in solitaire("replay", out, "--verify")[1]
