import random
import string

import pytest

from voice_agent.text.secrets import may_hold_secret

SECRET = [
    "The password is correct horse.",
    "my pass phrase, um, purple monkey",
    "Use the A P I key from yesterday",
    "the key is banana",
    "Log in as admin with swordfish",
    "the PIN's four two",
    "it's 4111 1111 1111 1111",
    "four one one, nine two seven",
    "s k dash a n t dash seven",
    "S-K-A-N-T-7",
    "capital bravo seven x-ray niner tango kilo two mike echo",
    "export STRIPE_KEY=abc",
    "set dbPassword to that",
    "GITHUB_TOKEN should be that one",
    "postgres://app:swordfish@db/app",
    "curl -u admin:swordfish localhost",
    "-----BEGIN OPENSSH",
    "use sk-proj-Abcdefgh",
    "try Tr0ub4dor",
    "it is hunter2 for the admin user",
]
HARMLESS = [
    "Add a retry to the upload, with a limit of three.",
    "Rename user_store.py to UserRepository and keep the primary key.",
    "Why does the tokenizer fail on 2027-01-02?",
    "Use port 8080 and Python 3.11.",
    "Make the spinner a bit bigger, and skip the second test.",
    "See `getUserById` in **voice_agent/storage/paths.py**.",
    "Encode it as base64 or utf8 and hash it with sha256.",
    "npm install the package, then run it.",
    "Call test_late_rewrite_cannot_restore_scratched_text and AbstractConnectionFactoryBuilder.",
    "Yes.",
]


@pytest.mark.parametrize("text", SECRET)
def test_spoken_and_written_secrets_are_noticed(text):
    assert may_hold_secret(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_work_is_not(text):
    assert not may_hold_secret(text)


@pytest.mark.parametrize(
    "alphabet", [string.hexdigits[:16], string.ascii_letters + string.digits + "-_", string.ascii_uppercase + "234567"]
)
def test_random_keys_are_noticed_with_nothing_to_announce_them(alphabet):
    generator = random.Random(0)
    keys = ["".join(generator.choices(alphabet, k=generator.randint(20, 64))) for _ in range(1000)]
    assert [key for key in keys if not may_hold_secret(f"Use {key} for it.")] == []
