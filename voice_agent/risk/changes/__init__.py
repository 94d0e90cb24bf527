"""Which files a request changes: for the guard, which compares that with the disk, and for undo."""
