"""The rules about money, with no database, network or clock in them."""
