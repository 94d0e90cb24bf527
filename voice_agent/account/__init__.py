"""The client side of the relay: sign-in, plans and opt-in sharing."""
