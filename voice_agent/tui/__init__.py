"""The window. It draws the view and posts events."""
