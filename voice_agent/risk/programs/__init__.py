"""The acts of one program's run. A module's `READERS` name the programs whose arguments need more than a rule."""
