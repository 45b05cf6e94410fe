"""What the games' drawings share: cards as text, the terminal, and cards as pictures.

A game's drawing module has `text(state)`, which returns a `rich.text.Text`, and `picture(state)`,
which returns a Pillow image. Both show only what the player can see. A board that can outgrow a
terminal also has `text_within(state, rows)`.
"""
