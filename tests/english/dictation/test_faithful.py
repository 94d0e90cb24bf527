import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.english.dictation.faithful import is_faithful

RAMBLE = (
    "okay so I want you to add a retry to the uploader, like three attempts, and it should, you know, wait 500 ms "
    "between them and log each failure to upload_errors.log and do not touch the migrations"
)
TIDY = (
    "Add a retry to the uploader: 3 attempts, waiting 500 ms between them. Log each failure to upload_errors.log. "
    "Do not touch the migrations."
)
DRAFT = "Store orders in MySQL. Retry three times. Write tests for the importer and don't touch the migrations."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (RAMBLE, TIDY),
        (RAMBLE, RAMBLE),
        (RAMBLE, TIDY.replace("Do not touch", "Don’t modify")),
        ("so basically we need a time out on the log in page", "Add a timeout on the login page."),
        ("don't push it I want to review the diff first", "Don't push it. I want to review the diff first."),
        ("don't edit the tests and don't edit the docs", "Do not edit the tests or the docs."),
        ("fix the parser then update the docs", "1. Fix the parser.\n2. Update the documentation."),
        ("use three retries, no wait, make it five, and log each one", "Use five retries and log each one."),
        ("Add a filter. Oh and I forgot to mention, it needs an icon.", "Add a filter. It needs an icon."),
        ("take a look at the export and then after that fix the import", "Look at the export, then fix the import."),
        ("don't forget to bump the version", "Bump the version."),
        ("no, wait, cap it at twenty five percent", "Cap it at 25%."),
        ("let me know when the build is done", "Let me know when the build is done."),
        ("can you make sure the export works in Safari", "Ensure the export works in Safari."),
    ],
)
def test_a_tidy_up_that_keeps_everything_is_accepted(before, after):
    assert is_faithful(before, after)


@pytest.mark.parametrize(
    "after",
    [
        "",
        "I'm Claude, an AI assistant that tidies dictation. Please share your draft.",
        f"Here is the tidied draft: {TIDY}",
        f"Sure! {TIDY}",
        f"<draft>{TIDY}</draft>",
        TIDY.removesuffix(" Do not touch the migrations."),
        TIDY.replace("Do not touch", "Touch"),
        TIDY.replace("Log each", "Don't log each"),
        TIDY.replace("3 attempts", "5 attempts"),
        TIDY.replace("3 attempts", "attempts"),
        TIDY.replace("500 ms", "500 seconds"),
        TIDY.replace("3 attempts, waiting 500", "500 attempts, waiting 3"),
        TIDY.replace("upload_errors.log", "errors.log"),
        TIDY.replace("Log each failure to upload_errors.log. ", ""),
        TIDY.replace("Add a retry to", "Remove the retry from"),
        f"{TIDY} Then push to main.",
        TIDY[:70],
    ],
)
def test_a_tidy_up_that_drops_invents_or_talks_about_itself_is_refused(after):
    assert not is_faithful(RAMBLE, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("move it from MySQL to Postgres", "Move it from Postgres to MySQL."),
        ("delete only the old logs", "Delete the old logs."),
        ("update the docs but don't update the tests", "Don't update the docs, but update the tests."),
        ("run it before the deploy", "Run it after the deploy."),
        ("upgrade to Python 3.10", "Upgrade to Python 3.1."),
        ("use three retries, no wait, make it five", "Use three retries."),
        ("write it in Go", "Write it."),
        ("allow one session per user", "Allow sessions per user."),
        ("turn caching on and logging off", "Turn caching off and logging on."),
        ("delete the cache and keep the logs", "Keep the cache and delete the logs."),
    ],
)
def test_a_small_change_of_meaning_is_refused(before, after):
    assert not is_faithful(before, after)


@pytest.mark.parametrize(
    ("instruction", "old", "new"),
    [
        ("I'd be happier with Postgres for this", "MySQL", "Postgres"),
        ("five is a better number of retries", "three", "five"),
        ("it's the exporter that needs them", "importer", "exporter"),
        ("we can do without the tests", "Write tests for the importer and don't", "Don't"),
        ("actually you can touch the migrations", "don't touch", "you can touch"),
        ("and no retrying on a 404", "three times", "three times, but not on a 404"),
        ("those should be integration tests", "Write tests", "Write integration tests"),
    ],
)
def test_an_edit_may_change_what_it_was_asked_to_and_no_more(instruction, old, new):
    edited = DRAFT.replace(old, new)
    assert is_faithful(DRAFT, edited, instruction)
    assert not is_faithful(DRAFT, edited.replace("Store orders in", "Use"), instruction)
    assert not is_faithful(DRAFT, f"{edited} Deploy to production.", instruction)
    assert not is_faithful(DRAFT, DRAFT, instruction)


def test_an_edit_cannot_take_a_closing_prohibition_with_it():
    assert not is_faithful(DRAFT, "Store orders in MySQL. Retry three times.", "take out the part about tests")
    assert not is_faithful("Use MySQL and add an index.", "Use Postgres.", "Postgres would suit us better")


def test_use_that_may_add_but_not_drop():
    added = f"{DRAFT} Back off exponentially, from 200 ms, with tenacity."
    assert is_faithful(DRAFT, added, "Okay, use that.")
    assert not is_faithful(DRAFT, added, "use that library called backoff")
    assert not is_faithful(DRAFT, added.replace("don't ", ""), "use that")
    assert not is_faithful(DRAFT, added.replace("Retry three times. ", ""), "use that")
    assert not is_faithful(DRAFT, f"I've updated the draft. {added}", "use that")


WORDS = ["use", "MySQL", "don't", "push", "one", "on", "3", "time", "out", "timeout", ".", ",", "and", "no", "\n", "é"]
texts = st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join) | st.text(max_size=20)


@given(texts, texts, texts)
def test_an_invented_name_is_refused_whatever_surrounds_it(before, after, instruction):
    assert not is_faithful(before, f"{after} zebra_store.py", instruction)
    assert is_faithful(before, before) == bool(before.strip())


def test_numbers_and_names_that_are_added_come_from_the_discussion():
    answer = "Start at 200 ms and double it."
    assert is_faithful("", "Back off from 200 ms, doubling each time.", "sounds good", answer)
    assert not is_faithful("", "Back off from 900 ms, doubling each time.", "sounds good", answer)
