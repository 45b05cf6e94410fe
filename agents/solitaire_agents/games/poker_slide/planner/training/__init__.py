"""Makes the planner's tables, by temporal-difference learning. Play imports none of it.

The value is linear in its tables and is updated after every game, which is simpler without torch.
"""
