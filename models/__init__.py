"""Training data and scripts for the models that ship in the package."""
