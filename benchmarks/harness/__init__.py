"""What every workload shares: inputs, contestants, timing, verdicts and reports."""
