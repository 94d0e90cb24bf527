"""A spoken tour: a synthetic voice talks to the real listener, which drives a stand-in agent in tmux."""
