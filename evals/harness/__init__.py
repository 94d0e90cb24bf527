"""Stand-ins and drivers that tests and evals share."""
