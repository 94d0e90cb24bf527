"""The listener: the loop that feeds the core and performs its effects."""
