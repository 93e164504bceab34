"""The reports folder: storing runs, and what is read back from them."""
