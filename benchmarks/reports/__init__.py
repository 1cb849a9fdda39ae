"""Shows results: on the terminal, in the CSV file, and as the performance page drawn from it."""
