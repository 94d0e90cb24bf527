"""What we say: the queue, progress updates, side answers and the window's transcript."""
