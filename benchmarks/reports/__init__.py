"""Shows results: on the terminal, and as the performance page with its chart."""
