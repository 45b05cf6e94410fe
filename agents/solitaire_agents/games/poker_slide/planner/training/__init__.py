"""Makes the planner's tables, by temporal-difference learning. Play imports none of it.

The value is updated after every game, at a few of its entries, which is simpler without torch.
"""
