"""Text in forms that Gymnasium's workers and Minari's storage carry unharmed."""
