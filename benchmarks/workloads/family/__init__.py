"""The rest of the indexing family, forward and backward. The target is never to be slower."""
