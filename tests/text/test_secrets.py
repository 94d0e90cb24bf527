import logging
import random
import string

import pytest

from voice_agent.english.narration.screen import read_screen
from voice_agent.english.narration.speakable import speakable
from voice_agent.english.narration.steps import describe_step
from voice_agent.risk import assess
from voice_agent.storage.logs import log_to
from voice_agent.text.secrets import masked, may_hold_secret

# Each has `@@` where its secret goes.
ANNOUNCED = [
    "DB_PASSWORD=@@",
    "Set DB_PASSWORD=@@ in the file, then restart.",
    "I added `DB_PASSWORD=@@` to it.",
    "export PGPASSWORD='@@' && psql",
    "db_password=@@",
    "DB_PASS=@@; make",
    'password = "@@"',
    '{"apiKey": "@@", "port": 5}',
    r"{\"client_secret\": \"@@\"}",
    "settings:\n  password: @@\n  port: 5",
    "**Password:** `@@`",
    "The password is `@@`.",
    "Set DB_PASSWORD to @@.",
    "psql --password @@ shop",
    "deploy --token=@@ --force",
    "mysql -u root -p@@ shop",
    "docker login -u me -p @@ example.com",
    "redis-cli -a @@ ping",
    "curl -u admin:@@ localhost",
    "postgres://app:@@@db/shop",
    "https://example.com/a?access_token=@@&page=2",
    "SECRET_KEY_BASE=@@",
    "token: password=@@",
    "DB_PASSWORD_PROD=@@",
    "API_KEY_2=@@",
    "DB_PASSWORD = @@ in the file",
    "MYSQL_ROOT_PASSWORD: @@  # local only",
    "I changed JWT_SECRET to `@@`.",
    "Log in as `admin` with password `@@`.",
    "ALTER USER app WITH PASSWORD '@@';",
    "CREATE USER app IDENTIFIED BY '@@';",
    "<password>@@</password>",
    "Server=db;Uid=sa;Pwd=@@;",
]
IN_PROSE = [
    "The password is @@.",
    "The password for the staging database is @@, I think.",
    "Log in with password @@ and look.",
    "My token is now @@",
    "Authorization: Bearer @@",
    "STRIPE_KEY=@@",
    "| API key | @@ |",
    "The password is:\n\n@@",
    "Here is the token:\n\n```text\n@@\n```",
    "GITHUB_PAT=@@",
]
HARMLESS = [
    "The password is wrong, and the token is expired.",
    "Add a password field, and send the token to the parser.",
    "Hash the password with argon2, since the token is base64 and the secret is 32-byte.",
    "The token is `undefined`, so set the password to `null`.",
    "Fix the token: it expires too soon. Password: see the vault.",
    "Rename `password` to `secret`, and move the password to `settings.py`.",
    "max_tokens=4096 TOKEN_URL=https://example.com/token PWD=/home/dev CACHE_KEY=users",
    "def login(password: str, token: Token = None) -> None:",
    "token = next(tokens); connect(password=password, api_key=settings.key, secret=load())",
    'DB_PASSWORD = os.environ["DB_PASSWORD"]',
    "DB_PASSWORD=${DB_PASSWORD} TOKEN=$(rm -rf data) API_KEY=<your key> SECRET=/run/secrets/db",
    "if token == 'if' or password != other2:",
    "Commit c6553d3a9f3e62924d757dc22b1e0aa9c1d2e3f4, id 123e4567-e89b-12d3-a456-426614174000.",
    "sha512-Zq7xWv3Kp9Lm2Nc8Bv5Xz1Qw4Er6Ty0UiOpAsDfGhJkL== and /var/folders/Zq7xWv3Kp9Lm2Nc8Bv5Xz1Qw4Er6Ty0U/T",
    "See src/auth/OAuth2TokenStore/v2/Index and AbstractOAuth2ConnectionFactoryBuilderV2.",
    "mysql -u root -p shop, ssh -p 2222 host, http://localhost:3000/@me",
    "Move the API key to 1Password, and upload the secret to k8s-prod.",
    "The secret is base64-encoded, the token was 2026-01-02, and the password was auth.py:120.",
    "login(user, password=typed) at http://localhost:3000?user=a@example.com",
    "Clone https://<token>@example.com/shop, then fill in:\nAPI_KEY=\nDEBUG=1",
    "2024-01-02_Report-v2_FINAL-a1b2c3 and test_getUserById_returns404_whenNotFound",
]
HEX, MIXED = "9944b09199c62bcf9418ad846dd0e4bb", "aB3dE5fG7hI9jK1lM3nO5pQ7"
SHAPED = [
    ("SESSION=@@", MIXED + MIXED),
    ("Use @@ for it.", f"GOCSPX-{MIXED}_x9"),
    ("git clone https://@@@example.com/shop", HEX),
    ("https://example.com/map?key=@@&zoom=2", HEX),
    ("Cookie: sessionid=@@; theme=dark", HEX),
    ("https://hooks.slack.com/services/@@", f"T01/B02/{MIXED}"),
    ("postgres://app:@@@db/shop", "sw/ord+fish="),
    ("DB_PASSWORD=@@", "yourdog99"),
]


@pytest.mark.parametrize(
    ("template", "secret"),
    [(each, secret) for each in ANNOUNCED for secret in ("swordfish", "Tr0ub4dor!x9")]
    + [(each, "Tr0ub4dor!x9") for each in IN_PROSE]
    + SHAPED
    + [("APP_SECRET=@@", secret) for secret in ("supersecret", "correct.horse", "$3cRet/x", "a+b/Cd==", "p&ss(x9")],
)
def test_only_the_secret_is_masked(template, secret):
    text, expected = template.replace("@@", secret, 1), template.replace("@@", "[hidden]", 1)
    assert masked(text) == masked(expected) == expected
    assert secret[-7:].lower() not in speakable(text).lower()
    assert may_hold_secret(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_words_code_hashes_and_paths_are_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "start",
    [
        "TOKEN=abc;",
        "TOKEN=abc&&",
        "TOKEN=abc|",
        "TOKEN= ",
        "TOKEN=\n",
        "echo '-----BEGIN PRIVATE KEY-----';",
        "echo 'password=';",
    ],
)
def test_masking_hides_no_part_of_a_command(start):
    assert "rm -rf data" in masked(f"{start}rm -rf data; echo 'done'")


def test_nearly_every_random_key_is_masked_with_nothing_to_announce_it():
    generator = random.Random(0)
    keys = ["".join(generator.choices(string.ascii_letters + string.digits, k=40)) for _ in range(1000)]
    assert sum(key in masked(f"Use {key} for it.") for key in keys) <= 20


@pytest.mark.parametrize(
    "command", ["tool login --password swordfish", "tool sk-ant-swordfish", "npm run sk-ant-swordfish"]
)
def test_a_command_is_described_without_its_secret(command, tmp_path):
    tool = "Bash", {"command": command}
    assert "swordfish" not in assess(*tool, tmp_path).effect + describe_step(*tool)


def test_a_secret_that_spans_rows_of_the_screen_is_not_read():
    screen = "The password is:\nswordfish7\n-----BEGIN PRIVATE KEY-----\nswordfish\n-----END PRIVATE KEY-----"
    assert "swordfish" not in read_screen(screen)


def test_a_log_masks_its_messages_and_tracebacks(paths):
    logger, file, secret = logging.Logger("test"), paths.state / "test.log", "swordfish"
    log_to(file, logger)
    logger.error("DB_PASSWORD=%s", secret, exc_info=ValueError(f"postgres://app:{secret}@db"))
    logger.handlers[0].close()
    assert file.read_text().count("[hidden]") == 2
    assert secret not in file.read_text()
