"""Who counts as one person, and as one client, for the trial and the sign-in limits."""

import ipaddress

DOTLESS_DOMAINS = {"gmail.com": "gmail.com", "googlemail.com": "gmail.com"}


def mailbox(email: str) -> str:
    """The same for all the spellings that reach one inbox: a.b+c@gmail.com is ab@gmail.com."""
    name, _, domain = email.lower().rpartition("@")
    name = name.partition("+")[0]
    return f"{name.replace('.', '')}@{DOTLESS_DOMAINS[domain]}" if domain in DOTLESS_DOMAINS else f"{name}@{domain}"


def network(host: str) -> str:
    """An IPv6 client owns a whole /64."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
