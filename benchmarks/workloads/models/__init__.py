"""Whole models: the same recipe in Strewn and in PyTorch, timed over their training steps."""
