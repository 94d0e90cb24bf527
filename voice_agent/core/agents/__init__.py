"""What the conversation knows of each agent, and the prompts on their way to it."""
