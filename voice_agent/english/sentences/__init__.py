"""Every sentence that the listener speaks, apart from the logic that decides when."""
