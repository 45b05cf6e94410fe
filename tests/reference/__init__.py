"""Slow, obvious statements of both games on lists of card names.

Nothing here imports the product: these are what the product is compared with.
"""
