"""What we say when a router is missing or fails."""

NO_KEY = (
    "The decision model has no key, so I'll route speech on this machine until you set {variable} or run vybespk setup."
)
MODEL_DAMAGED = "The routing model is damaged. Run vybespk doctor to fetch it again."
OTHER_VERSION = "{path} is from another version of Vybespk, so install Vybespk again."
NO_LOCAL_ROUTER = "{problem}; until then, all speech but commands goes into the draft."

OUTAGE = "{name} {cause}, so I'll route speech on this machine until it works again."
# Its causes.
UNREACHABLE = "can't be reached"
UNREADABLE = "sent a reply that I can't read"
TOO_SLOW = "is too slow"
COSTS_UNRECORDED = "has costs that I can't record"
SPEND_LIMIT = "has reached the account's spending limit"
BY_STATUS = {401: "refused the key", 402: "is out of credit", 403: "refused the key", 429: "is limiting our calls"}
OTHER_STATUS = "answered with error {status}"
