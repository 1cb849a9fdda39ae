"""The ready-made models, on their default settings."""
