import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.english.narration.speakable import MAX_SENTENCE_CHARS, gist, is_short_and_plain, sentences, speakable

LONG_REPLY = """Perfect! Here's a summary of the changes:

## Changes

- Added retry logic to `upload.py` with exponential backoff
- Updated the docs

```python
retry(upload)
```

All 14 unit tests pass. However, the integration test still fails because Redis isn't running.

Want me to start Redis?
"""


def test_formatting_is_never_pronounced():
    reply = "**Fixed** it in commit `3f9a2c1`. See https://github.com/acme/shop/pull/12.\n\n```py\nx = {1}\n```"
    assert speakable(reply) == "Fixed it in a commit. See a link to github.com. The code is on the screen."


@pytest.mark.parametrize(
    ("markdown", "spoken"),
    [
        ("Call `getUserById()` in `src/api/user_store.py:42`.", "Call get user by id in user store dot py line 42."),
        ("Set `MAX_RETRIES=3` (abc1234).", "Set max retries equals 3."),
        ("See [the guide](https://example.com/a) and PR #12", "See the guide and PR number 12"),
        ("# Done\n- ✅ one thing\n- [x] another", "Done. one thing. another."),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |", "A table of two rows is on the screen."),
        ("It took ~5 ms -> ~~3~~ 2 ms", "It took about 5 ms to 2 ms"),
        ("Look in /usr/local/lib/site_packages", "Look in site packages"),
        (
            "It's in `billing/models.py`, not `shop/models.py`",
            "It's in models dot py in billing, not models dot py in shop",
        ),
        ("Edit `src/cart.py:3`, as `cart.py` is slow", "Edit cart dot py line 3, as cart dot py is slow"),
        ("`/api/v1/orders` is now `/api/v2/orders`", "api v1 orders is now api v2 orders"),
        ("It gives `-1` or `[]` in <50ms", "It gives minus 1 or an empty list in less than 50ms"),
        ("Test `!isValid` and `n<=5`", "Test not is valid and n at most 5"),
        ("\x1b[31mRed\x1b[0m", "Red"),
    ],
)
def test_notation_reads_naturally(markdown, spoken):
    assert speakable(markdown) == spoken


@pytest.mark.parametrize(
    "prose",
    [
        "It costs $3.50 (about 5% more), e.g. on macOS and/or iOS — isn't that odd?",
        'She said "no". Node.js 20.1, C# and PostgreSQL work with read/write/execute on 12/03/2026',
        "The facade was defaced in 1999, by 1234567 bees.",
        "",
    ],
)
def test_plain_prose_is_unchanged(prose):
    assert speakable(prose) == prose


@given(st.text("*_`#[]()|>~-\\ \n1ab./:"))
def test_no_markdown_symbol_survives(markdown):
    assert not set(speakable(markdown)) & set("*`|[]\\_")


def test_sentences_end_only_where_they_end():
    text = 'Dr. Lee saw v2.5 in app.py, e.g. Monday. Is it "done?" Yes, logs etc. are in. Use plan B. Then rest.'
    assert sentences(text) == [
        "Dr. Lee saw v2.5 in app.py, e.g. Monday.",
        'Is it "done?"',
        "Yes, logs etc. are in.",
        "Use plan B.",
        "Then rest.",
    ]


def test_a_long_sentence_is_split_at_clauses():
    pieces = sentences("the cache is warmed when the server starts, " * 10 + "and that is all.")
    assert len(pieces) > 1
    assert all(piece.endswith((",", ".")) for piece in pieces)


@given(st.lists(st.sampled_from(["word", "a. ", "No, ", "\n", " ", "x" * 150, "? "])).map("".join))
def test_sentences_lose_nothing(text):
    pieces = sentences(text)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= MAX_SENTENCE_CHARS for piece in pieces)


def test_only_short_prose_is_spoken_as_it_is():
    assert is_short_and_plain("Renamed `cart` to **basket**. The tests pass.")
    assert not is_short_and_plain("Run this:\n```\nls\n```")
    assert not is_short_and_plain("word " * 80)


def test_the_gist_is_the_outcome_the_failure_and_the_question():
    assert gist(LONG_REPLY) == (
        "Added retry logic to upload dot py with exponential backoff. "
        "However, the integration test still fails because Redis isn't running. Want me to start Redis?"
    )


def test_the_gist_of_a_plan_starts_with_its_title():
    plan = "# Add caching to the tile server\n\n## Steps\n1. Create a small cache\n2. Wire it in\n3. Add tests"
    assert gist(plan) == "Add caching to the tile server. Create a small cache."


@pytest.mark.parametrize(
    ("reply", "spoken"),
    [
        ("Yes. The limiter is shared. It was added in March.", "Yes. The limiter is shared."),
        ("I found the cause. The cookie is strict. Logs are fine.", "I found the cause. The cookie is strict."),
        (
            "It is done now.\n\n| Check | State |\n|-|-|\n| Lint | fine |\n| Tests | 2 failed |",
            "It is done now. Tests, 2 failed.",
        ),
        ("I fixed the cart. Tests pass. I also dropped a table.", "I fixed the cart. I also dropped a table."),
        (
            "Two ways would work. Which one?\n\n1. A queue\n2. A lock",
            "Two ways would work. Which one? A queue. A lock.",
        ),
    ],
)
def test_the_gist_keeps_what_the_person_must_know(reply, spoken):
    assert gist(reply) == spoken


@pytest.mark.parametrize(
    "reply",
    [
        "I am only a stand-in, but your 10 words arrived. A real agent would now do the work.",
        "The build is broken on main. I added the retry anyway.",
    ],
)
def test_the_gist_keeps_the_order_of_the_reply(reply):
    assert gist(reply) == reply


def test_a_gist_for_reading_keeps_names_as_written_and_can_still_be_spoken():
    reply = "I **updated** `docs/setup.md` and user_store.py. It took a while.\n\n- Lint ✓\n- Types ❌"
    written = gist(reply, aloud=False)
    assert written == "I updated `docs/setup.md` and user_store.py. Types failed."
    assert speakable(written) == gist(reply) == "I updated setup dot md and user store dot py. Types failed."


def test_shortening_keeps_a_closing_but():
    assert gist("I updated " + "the parser and " * 20 + "the docs but the build fails.").endswith("the build fails.")


def test_a_megabyte_is_handled():
    reply = "I fixed the parser. " + "More detail follows here. " * 40_000 + "\n\nShall I push?"
    assert gist(reply) == "I fixed the parser. Shall I push?"
    assert len(sentences(speakable(reply))) == 40_002
    assert speakable("[" * 1_000_000) == ""
