"""One driver for each kind of agent. Drivers run inside the host."""
