import hashlib
import json
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from vybespk_relay import database, signin, tables
from vybespk_relay.settings import settings_from

from tests.support.waiting import until
from voice_agent.runtime import control
from voice_agent.storage.account import Account, account_file, load_account, save_account

EMAIL = "someone@example.com"
USD = 10**9


def ask_for_code(relay, email=EMAIL, **options):
    return relay.request("POST", "/v1/codes", json={"email": email}, **options)


def redeem(relay, asked, code):
    return relay.request("POST", "/v1/machines", json=asked.json() | {"code": code, "machine": "desk"})


def refusal(response):
    return response.headers.get("x-vybespk-refusal")


def wrong(code):
    return f"{(int(code) + 1) % 1_000_000:06}"


@pytest.fixture
def dead_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def test_login_survives_a_typo_and_keeps_only_hashes_on_the_server(relay, vybespk, paths):
    typing = ["Someone@Example.com", "12", lambda: wrong(relay.inbox.last_code()), relay.inbox.last_code]
    pending = ask_for_code(relay, "other@example.com").json()["challenge"], relay.inbox.last_code()
    output = vybespk("login", "--relay", relay.url + "/", typing=typing)

    assert "That is not the code in the mail." in output
    assert "Credit: $2.00" in output
    assert relay.inbox.mails[-1][0] == EMAIL
    assert load_account(paths).url == relay.url
    assert stat.S_IMODE(account_file(paths).stat().st_mode) == 0o600
    stored = {
        value for table in tables.metadata.tables.values() for row in relay.rows(table) for value in map(str, row)
    }
    assert not stored & {relay.token, relay.inbox.last_code(), *pending}


def test_login_and_logout_tell_a_running_listener(start_relay, vybespk, paths, monkeypatch):
    relay, requests = start_relay(), []
    monkeypatch.setattr(control, "request", lambda _, message: requests.append((message, bool(load_account(paths)))))
    vybespk("login", "--relay", relay.url, typing=[EMAIL, relay.inbox.last_code])
    vybespk("logout")
    assert requests == [({"do": "reload"}, True), ({"do": "reload"}, False)]


def test_a_fourth_machine_is_offered_a_place_and_signing_out_frees_one(relay, vybespk, failure):
    tokens = {name: relay.around.sign_in(relay.url, EMAIL, name) for name in ("a", "b", "c")}
    login = ("login", "--relay", relay.url, "--email", EMAIL)

    assert "No machine was replaced" in failure(*login, typing=[relay.inbox.last_code, ""])
    output = vybespk(*login, typing=[relay.inbox.last_code, "2"])
    assert "already signed in on 3 machines" in output
    assert "2. b, since" in output
    statuses = {name: relay.request("GET", "/v1/account", token).status_code for name, token in tokens.items()}
    assert statuses == {"a": 200, "b": 401, "c": 200}

    relay.clock.now += 3600
    vybespk("login", "--email", EMAIL, typing=[relay.inbox.last_code])  # again here, which needs no new place
    token = relay.token
    vybespk("deactivate")
    assert refusal(relay.request("GET", "/v1/account", token)) == "signed_out"
    assert relay.around.sign_in(relay.url, EMAIL, "d")
    assert len(relay.entries("trial")) == 1


def test_a_code_works_once_expires_and_dies_after_five_wrong_tries(relay):
    asked, code = ask_for_code(relay), relay.inbox.last_code()
    with ThreadPoolExecutor(4) as threads:
        outcomes = list(threads.map(lambda _: refusal(redeem(relay, asked, code)), range(4)))
    assert sorted(outcomes, key=str) == [None, "dead_code", "dead_code", "dead_code"]

    asked, code = ask_for_code(relay), relay.inbox.last_code()
    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(lambda _: refusal(redeem(relay, asked, wrong(code))), range(8)))
    assert outcomes.count("wrong_code") == 5
    assert refusal(redeem(relay, asked, code)) == "dead_code"

    asked, code = ask_for_code(relay), relay.inbox.last_code()
    relay.clock.now += 600
    assert refusal(redeem(relay, asked, code)) == "dead_code"


def test_limits_hold_across_copies_by_address_and_by_client(start_relay, database_url):
    limits = {"mails_per_client_per_hour": 7, "tries_per_address_per_day": 2, "tries_per_client_per_hour": 3}
    copies = [start_relay(database_url=database_url, limits=limits) for _ in range(2)]
    asked = [ask_for_code(copies[n % 2], f"someone+{n}@example.com") for n in range(6)]
    assert [one.status_code for one in asked] == [200] * 5 + [429]
    assert refusal(asked[-1]) == "mails_used"

    forged = [{"x-forwarded-for": f"192.0.2.{n}"} for n in range(3)]
    others = [ask_for_code(copies[n % 2], f"{n}@example.com", headers=forged[n]) for n in range(3)]
    assert [one.status_code for one in others] == [200, 200, 429]

    tries = [redeem(copies[n % 2], asked[n], "no") for n in range(3)]
    assert [refusal(one) for one in tries] == ["wrong_code", "wrong_code", "long_code_needed"]
    assert [refusal(redeem(copies[n], others[n], "no")) for n in range(2)] == ["wrong_code", "rate_limited"]

    copies[0].clock.now += 3600
    assert ask_for_code(copies[0]).status_code == 200


def test_a_strangers_wrong_codes_stop_guessing_and_not_the_owner(relay, vybespk):
    outcomes = []
    for _ in range(7):
        relay.clock.now += 1200
        asked = ask_for_code(relay)
        outcomes += [refusal(redeem(relay, asked, wrong(relay.inbox.last_code()))) for _ in range(5)]
    assert outcomes.count("wrong_code") == 30
    assert redeem(relay, ask_for_code(relay), relay.inbox.last_code()).status_code == 429  # even a lucky guess

    typing = [relay.inbox.last_code, "1" * 24, lambda: relay.inbox.last_long_code(EMAIL)]
    output = vybespk("login", "--relay", relay.url, "--email", EMAIL, typing=typing)
    assert "type the long code" in output
    assert "Credit: $2.00" in output


@pytest.mark.parametrize(("owner", "spelling"), [(EMAIL, EMAIL), ("a.b@gmail.com", "ab+x@gmail.com")])
def test_a_stranger_who_uses_up_the_mails_does_not_keep_the_owner_out(relay, vybespk, owner, spelling):
    relay.sign_in(owner).clock.now += 7200
    assert [ask_for_code(relay, spelling).status_code for _ in range(7)] == [200] * 5 + [429] * 2
    relay.clock.now += 3500
    relay.database.run_blocking(signin.drop_expired)

    def long_code():
        until(lambda: [to for to, _ in relay.inbox.mails].count(owner) > 1)
        return relay.inbox.last_long_code(owner)

    assert "Signed in" in vybespk("login", "--email", owner, typing=[long_code])
    assert len(relay.inbox.mails) == 6 + (owner != spelling)


def test_a_long_code_works_once_for_its_own_address_and_expires(relay):
    def use(code, email=EMAIL):
        attempt = {"challenge": "", "code": code.replace("-", ""), "email": email, "machine": "desk"}
        return refusal(relay.request("POST", "/v1/machines", json=attempt))

    ask_for_code(relay)
    code = relay.inbox.last_long_code(EMAIL)
    assert code.replace("-", "") not in str(relay.rows(tables.codes))
    assert [use(code, "someone+x@example.com"), use(code), use(code)] == ["wrong_code", None, "wrong_code"]
    ask_for_code(relay)
    relay.clock.now += 4200
    assert use(relay.inbox.last_long_code(EMAIL)) == "wrong_code"


def test_a_code_that_the_first_schema_holds_still_works_after_the_upgrade(start_relay, around, database_url):
    challenge, code = "challenge", "123456"
    hashes = [hashlib.sha256(each.encode()).hexdigest() for each in (challenge, challenge + code)]
    row = dict(zip(["challenge_hash", "code_hash"], hashes, strict=True), email=EMAIL, wrong_tries=0)
    with closing(database.Database(settings_from({"database_url": database_url}))) as old:
        old.run_blocking(database.migrate_to, "1")
        old.run_blocking(lambda tx: tx.do(tables.codes.insert().values(**row, expires_at=around.clock.now + 60)))
    attempt = {"challenge": challenge, "code": code, "machine": "desk"}
    assert start_relay(database_url=database_url).request("POST", "/v1/machines", json=attempt).status_code == 200


def test_clients_behind_a_trusted_proxy_are_limited_separately(start_relay):
    relay = start_relay(trusted_proxies=["127.0.0.1"], limits={"mails_per_client_per_hour": 1})
    statuses = [ask_for_code(relay, headers={"x-forwarded-for": f"192.0.2.{n}"}).status_code for n in (1, 2, 1)]
    assert statuses == [200, 200, 429]


def test_replies_do_not_tell_whether_an_address_has_an_account(signed_in):
    def seen(email):
        asked = ask_for_code(signed_in, email)
        tried = redeem(signed_in, asked, "no")
        return asked.status_code, list(asked.json()), len(asked.content), tried.status_code, tried.text

    assert seen(EMAIL) == seen("stranger@example.com")


def test_one_mailbox_gets_one_trial(start_relay):
    relay = start_relay()
    assert [relay.sign_in(email).credit() for email in ("a.b@gmail.com", "ab+2@gmail.com")] == [2 * USD, 0]


def test_a_bad_address_or_a_dead_mail_server_is_one_sentence(start_relay, failure, dead_url):
    relay = start_relay(mail={"port": int(dead_url.rpartition(":")[2])})
    login = ("login", "--relay", relay.url, "--email")
    assert failure(*login, "a@example.com\nBcc: b@example.com") == "That does not look like an email address."
    assert "could not send mail" in failure(*login, EMAIL)


@pytest.mark.parametrize(
    ("url", "sentence"),
    [
        ("http://relay.example.com", "not encrypted"),
        ("http://127.0.0.1.example.com", "not encrypted"),
        ("http://localhost@relay.example.com", "not a web address"),
        ("ftp://relay.example.com", "not a web address"),
        ("https://", "not a web address"),
        ("https://relay.example.com:port", "not a web address"),
        ("https://relay.example.com/?a=b", "no ? or #"),
    ],
)
def test_an_unsafe_relay_address_is_refused_before_anything_is_asked(failure, url, sentence):
    assert sentence in failure("login", "--relay", url)


def test_there_is_no_built_in_relay(vybespk, failure):
    assert "--relay URL" in failure("login")
    for command in (["plan"], ["buy", "10"], ["billing"], ["share", "on"]):
        assert "not signed in" in failure(*command)
    assert "not signed in" in vybespk("logout")
    assert vybespk("share") == "Sharing is off.\n"


def test_local_commands_work_while_the_relay_is_down(vybespk, failure, paths, dead_url):
    save_account(paths, Account(url=dead_url, token="vyb_x", email=EMAIL))
    assert failure("plan") == f"The relay at {dead_url} can't be reached, so try again later."
    assert "Sharing is on" in vybespk("share", "on")
    assert json.loads(vybespk("share", "off", "--json")) == {"on": False, "waiting": 0, "month": None}
    assert "keeps this machine's place" in vybespk("logout")
    assert load_account(paths) is None


def test_a_damaged_sign_in_is_explained_and_login_replaces_it(start_relay, vybespk, failure, paths):
    account_file(paths).write_text('{"version": 2}')
    assert "run `vybespk login` again" in failure("plan")
    relay = start_relay()
    vybespk("login", "--relay", relay.url, typing=[EMAIL, relay.inbox.last_code])
    assert relay.credit() == 2 * USD


def test_changing_account_frees_the_old_place_and_turns_sharing_off(start_relay, vybespk, paths):
    relay = start_relay().sign_in(sharing=True)
    old = relay.token
    vybespk("login", typing=["other@example.com", relay.inbox.last_code])
    assert load_account(paths).sharing_since is None
    assert refusal(relay.request("GET", "/v1/account", old)) == "signed_out"
