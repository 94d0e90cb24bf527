"""The local router's examples, all model-written, and the script that trains its head."""
