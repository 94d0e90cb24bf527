"""The tests mirror the package. Their fixtures are in `support`, which the evals use too."""
