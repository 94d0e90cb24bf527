"""An agent's output put into speech: its replies, screen and current step, and claims that its runs contradict."""
