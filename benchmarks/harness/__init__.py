"""What every workload shares: inputs, contestants, timing and verdicts."""
