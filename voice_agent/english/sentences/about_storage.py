"""What we say when a stored file cannot be used, or what is shared cannot be uploaded."""

SESSION_DAMAGED = (
    "The saved session was damaged or from a newer version, so I started afresh. "
    "The old file is kept in the state folder, marked as damaged."
)
HISTORY_NEWER = "The history is from a newer version of Vybespk. Upgrade to read it."
HISTORY_UNUSABLE = "The history can't be used ({reason})."
HISTORY_DAMAGED = f"{HISTORY_UNUSABLE} It is damaged, so run vybespk history --clear."
WORDS_UNREADABLE = "I can't read the taught words in {path}; mend or delete that file."
WORD_UNFIT = "I can only learn a word or a short phrase, of up to {limit} characters."
WORD_NOT_SAVED = "I couldn't save that word in {folder}: {reason}."

SETTINGS_NOT_UTF8 = "{path} is not UTF-8 text. Save it again as UTF-8."
SETTINGS_NOT_TOML = "{path} is not valid TOML: {reason}."
SETTING_IS_A_SECTION = "{path}: {key} is a section, so write [{key}] on a line of its own, with its settings below it."
SETTING_INVALID = "{path}: {place} is {value!r}, but {reason}."
SETTING_UNKNOWN = "{path}: {place} is not a setting. Allowed here: {allowed}."
SETTING_MISPLACED = "{path}: {place} is not a setting. It belongs under [{section}]. Allowed here: {allowed}."

SIGN_IN_DAMAGED = "{path} is damaged or from a newer Vybespk, so run `vybespk login` again."
SHARE_NOT_SAVED = "I couldn't save something for sharing, so check that the disk has room."
SHARING_PAUSED = "Sharing is paused: {reason}"
RELAY_UNREACHABLE = "The relay at {url} can't be reached, so try again later."
RELAY_OUT_OF_ORDER = "The relay at {url} is out of order, so try again later."
RELAY_TOO_LARGE = "The request is too large for the relay."
NOT_A_RELAY = "{url} did not answer like a Vybespk relay, so check the address."
