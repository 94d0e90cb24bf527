"""A server that lets people use Vybespk with no API keys: sign-in, credit, plans, payment and sharing."""
