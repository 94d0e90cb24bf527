"""What we learn from the project's own folder: its words, and what each turn changed."""
