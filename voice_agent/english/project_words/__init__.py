"""Writes a project's own words as the project does: "user store dot pie" becomes user_store.py."""
