"""The text classifier of examples/text-classifier, against PyTorch and fastText."""
