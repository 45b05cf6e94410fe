"""The one-suit critic: a graph network that corrects the evaluator's best few ends."""
