"""Move values, reviews of records, and results with the luck taken out. It knows no game."""
