"""The process that runs one agent in its tmux pane."""
