"""The operators, one module for each family of the table. docs/operators.md has their rules."""
