"""The listener's and the commands' side: starting hosts, finding them and calling them."""
