"""The Poker Slide planner: a learned value of the table, and search over the cards to come."""
