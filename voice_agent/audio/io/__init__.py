"""Getting samples in and out: devices, pipes, files and the mixer."""
