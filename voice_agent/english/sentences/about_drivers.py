"""What the drivers say about the agents that they run."""

CODEX_REFUSED = "Codex refused: {reason}."
TMUX_HANGS = "tmux is not responding. Restart the agent."
TMUX_FAILED = "tmux failed: {error}."
