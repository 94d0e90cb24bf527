"""The coding agents, each behind one protocol, and the tmux server that they live in."""
