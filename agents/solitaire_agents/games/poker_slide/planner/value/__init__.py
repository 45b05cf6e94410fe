"""The learned value of a table: a sum of entries of look-up tables. Start at `ratings.py`."""
