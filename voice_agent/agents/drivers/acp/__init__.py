"""Any agent that speaks the Agent Client Protocol. It has no screen of its own, so its pane shows a transcript."""
