"""What the rule and ecosystem tests share. It drives the product through its public API."""

from solitaire_envs import ENV_IDS

POKER_SLIDE = "PokerSlide-v0"
SPIDER_IDS = [env_id for env_id in ENV_IDS if env_id.startswith("Spider")]
ONE_ID_A_GAME = ["Spider-2Suit-v0", POKER_SLIDE]
OBS_TYPES = ["features", "cards"]
