"""Claude Code: hooks for what happens, its state file for what hooks miss, and the screen for the rest."""
