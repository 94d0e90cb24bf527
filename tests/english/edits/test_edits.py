import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.english.edits import apply_edit, corrected_word

# The draft, with [old>new] where it should change, and the correction.
EDITS = """
Store the sessions in [MySQL>Postgres]. | Actually, make it Postgres.
Store the sessions in [MySQL>Postgres]. Add an index. | actually make it postgres
Use [SQLite>Postgres] and add [SQLite>Postgres] to the README. | No wait, use Postgres instead.
Put it in [a MySQL>an Oracle] table. | Make that Oracle.
Use a [MySQL>Postgres] database for orders. | Make it a Postgres database.
Keep users in [Mongo>Postgres] and cache them in Redis. | Change the database to Postgres.
Write the importer in [Go>Rust]. | Sorry, I meant Rust.
Go through the importer and port it to [Python>Go]. | Make it Go.
Install it with [npm>pnpm]. | Let's go with pnpm instead.
Export the report as [CSV>JSON]. | JSON instead.
Export the report as [CSV>JSON]. | And make it JSON.
Put the logo on the [left>right]. | No, on the right.
Add a dark mode [toggle>switch] to the page. | No, make it a switch instead of a toggle.
Default the flag to [true>false]. | Actually, false.
Fix the bug in [parser.py>lexer.py]. | Sorry, lexer.py.
Add a [login>signup] page. | I meant signup page.
Make the banner [dark blue>green]. | Make it green.
Make the header [blue>red] and the footer grey. | Make the header red.
Add [a red>an orange] badge. | Orange, not red.
Run the backup every [Monday>Friday]. | I mean Friday.
Send the digest [daily>weekly]. | Hmm, make it weekly.
Retry three times and wait [two>five] seconds. | Make it five seconds.
Retry [three>five] times and wait two seconds. | Make it five times.
Retry [three>five] times and wait two seconds. | Change the retries to five.
Add a [two>five]-second delay. | Make it five seconds.
Add a [30>ten] second timeout. | Make it ten seconds.
Time out after [30 seconds>two minutes]. | Actually make it two minutes.
Expire tokens after [two hours>one hour]. | Make it one.
Expire tokens after [one day>seven days]. | Make it seven days.
Debounce by [200ms>500 milliseconds]. | make it 500 milliseconds
Show [20>fifty] results a page. | Make it fifty.
Show [20>a hundred] results and 3 ads. | Make it a hundred results.
Listen on port [8080>9000] with 4 workers. | Make it port 9000.
Set the timeout to [3>ten] seconds and the delay to 1 second. | Change the timeout to ten seconds.
Set the limit to [100>250] and use 4 threads. | The limit should be 250.
Set the limit to [100>250] and use 4 threads. | Bump the limit to 250.
Use [4>eight] threads and 2 queues. | Eight, not four.
Cap uploads at [10>25] megabytes. | Not ten, 25.
Don't retry more than [three>five] times. | Make it five.
Upgrade to Python [3.11>3.12]. | 3.12, not 3.11.
Roll it out to [10%>25%] of users. | Make it 25%.
Add a spinner to the [login>signup] page. | Signup, not login.
Add a spinner to the [login>signup] page. | The signup page, not the login page.
Add a spinner to the [login>signup] page. | It goes on the signup page, not login.
Add a [button>link] to the footer. | Change the button to a link.
Add a [button>link] to the footer. | A link instead of a button.
Add [a button>an icon] to the footer. | Use an icon instead of a button.
Put the search box in the [header>sidebar]. | Put it in the sidebar, not the header.
Put the search box in the [header>sidebar]. | Not the header, the sidebar.
Rename [get_user>fetch_user] and update callers of [get_user>fetch_user]. | Replace get_user with fetch_user.
Sort by [date>price]. | Instead of date, use price.
Sort by [date>price]. | When I said date, I meant price.
[Delete>Archive] the old records. | Archive, not delete.
Serve it at [/status>/live]. | Slash live, not slash status.
Use [Jest>Vitest] for the tests. | Don't use Jest, use Vitest.
Use [Jest>Vitest] for the tests. | Swap Jest for Vitest, please.
Use [FooDB>Postgres] for it. | Change FooDB to Postgres.
Don't touch the [tests>migrations]. | I said migrations, not tests.
Cache the pages in [red is>Redis]. | Redis, not red is.
Cache the pages in [red is>Redis]. | I meant Redis.
Validate it with [pie dantic>Pydantic]. | Change pie dantic to Pydantic.
Fix the [login>logout] bug. | I meant the logout bug.
Fix the bug in [auth.py>session.py]. | I meant session.py.
Add [a dropdown>radio buttons] for the size. | Use radio buttons instead of a dropdown.
Cache it for [ten minutes>one hour]. | Make it an hour.
Retry [three>two] times. | Make it twice.
Add a table to the [MySQL>Postgres] database. Write tests. | Postgres would be better.
Add a retry.[ Write tests for it.>] Update the docs. | Take out the part about tests.
Add a retry[ and write some tests>]. | Take out the part about tests.
Add a login page[ with tests>]. Use React. | Take the part about tests out.
[Write tests and update>Update] the changelog. | Forget the tests.
Write [tests and >]docs. | Skip the tests.
Add a retry[, update the docs>] and bump the version. | Never mind the docs.
Show the name[, email and phone> and email]. | Drop the phone.
Show the name[, email>] and phone. | Remove the email, we don't need it.
Fix the parser.[ Also add logging to the worker.>] | Scratch the logging part.
Fix the parser.[ Don't push.>] | Remove the bit about pushing.
Fix the parser. Add a test.[ Then deploy it.>] | Delete the last sentence.
Fix the parser.[ Add a test. Then deploy it.>] | Remove the last two sentences.
[Fix main.py, e.g. the imports. >]Add a test. | Drop the first sentence.
Fix the parser[ quickly>] | Delete the last word.
"""
UNCLEAR = """
Export the report as CSV. | And JSON.
Export the report as CSV. | Or JSON.
Fix it right now. | No, the left.
Show how many are left. | Okay, right.
Swap the top and bottom rows. | No, the top.
Migrate from MySQL to SQLite. | Make it Postgres.
Migrate from MySQL to Postgres. | Postgres, not MySQL.
Don't use MySQL. | Make it Postgres.
Don't use MySQL. | Use Postgres, not MySQL.
Add a cache. | Make it Postgres.
Go through the list. | Make it Rust.
Wait two seconds, then five seconds. | Make it ten seconds.
Retry three times and wait two seconds. | Make it five.
Retry three times. | Make it five seconds.
Revert the change from two days ago. | Make it three days.
Keep logs for 30 days. | Make it five seconds.
Replace the old one. | Make it two.
Use 4 workers. Add a progress bar. | Make it ten.
Use 4 workers. | Make it ten rows.
Use 4 workers. | Add two more.
Use 4 workers. | Make it two more.
Wait 4 seconds. | Make it two seconds longer.
Make the header blue. Add a footer. | Make it red.
Add a button with a blue border. | Make the button red.
Update the black list. | Make it white.
Add a button. | Change the button to red.
Set the title to Hello. | Change the title to Welcome.
Add a timeout. | Change the timeout to five seconds.
Add a timeout. | The timeout should be configurable.
Add a login form. | Login should be optional.
Add a login form. | Login should be fast.
Add a test for the test runner. | Change test to check.
Add a spinner. | Change the toast to a banner.
Add a spinner. | Make it faster.
Add a spinner to the page. | It should be shown while loading, not the page.
Log the errors. | I want warnings too, not just errors.
Use MySQL. | Don't use Postgres.
Use MySQL. | Not Postgres.
Use MySQL. | Use Postgres too.
Use MySQL. | Also use Postgres.
Use MySQL. | Make it Postgres and add an index.
Use MySQL. | Postgres, not MySQL, and add an index.
Add logging to the cache layer. Ship it. | Remove the cache.
Add a cache. It should expire hourly. | Take out the part about the cache.
Add unit and integration tests. | Take out the integration tests.
Add tests for login and signup. Ship it. | Take out the part about tests.
Write tests and docs for the parser. | Drop the docs.
If it fails, log the error. Ship it. | Take out the part about logging.
Write tests. Run the tests in CI. | Take out the part about tests.
Add caching. Don't touch the migrations. | Skip the migrations.
Email the admin. | Probably not the admin.
Add tests for the parser. | Better not add tests.
The Python service is slow. Rewrite the hot loop. | Use Rust.
Read the CSV file and write a report. | Make it PDF.
Wait between 3 and 5 seconds. | Make it ten seconds.
Copy a.py to lib/b.py and main.py. | I meant c.py.
Write tests. | Take out the part about tests.
Fix the parser. | Delete the last sentence.
Fix the parser. Ship it. | Delete the fifth sentence.
Fix the parser. Ship it. | Take out the part about docs.
Fix the parser. Ship it. | Remove it.
"""


def rows(table):
    return [tuple(line.split(" | ")) for line in table.strip().splitlines()]


def side(marked, which):
    return re.sub(r"\[(.*?)>(.*?)\]", rf"\{which}", marked)


@pytest.mark.parametrize(("marked", "instruction"), rows(EDITS))
def test_a_clear_correction_changes_only_its_part(marked, instruction):
    assert apply_edit(side(marked, 1), instruction) == side(marked, 2)


@pytest.mark.parametrize(("draft", "instruction"), rows(UNCLEAR))
def test_a_doubtful_correction_changes_nothing(draft, instruction):
    assert apply_edit(draft, instruction) is None


@pytest.mark.parametrize(
    ("draft", "instruction", "learned"),
    [
        ("Cache it in red is.", "Redis, not red is.", ("red is", "Redis")),
        ("Keep it in post grass.", "Change post grass to Postgres.", ("post grass", "Postgres")),
        ("Use pedantic models.", "I meant Pydantic.", ("pedantic", "Pydantic")),
        ("Deploy the zen tricks service.", "Zentrix, not zen tricks.", ("zen tricks", "Zentrix")),
        ("Use MySQL.", "MSSQL, not MySQL.", None),
        ("Use MySQL.", "Make it Postgres.", None),
        ("Wait fifteen seconds.", "Fifty, not fifteen.", None),
        ("Fix the header.", "Footer, not header.", None),
        ("List the user.", "Users, not user.", None),
        ("Delete the rows.", "Change delete to Select.", None),
    ],
)
def test_only_a_misheard_term_is_learned(draft, instruction, learned):
    assert corrected_word(draft, instruction) == learned


PIECES = (
    "make it|change|to|not|,|.|the|a|five|3.5|seconds|MySQL|red|and|with|take out|part about|tests|last word|é|\n|-"
)
phrases = st.lists(st.sampled_from(PIECES.split("|")), max_size=9).map(" ".join)


@given(phrases | st.text(max_size=30), phrases | st.text(max_size=30))
def test_any_edit_is_a_real_change_that_leaves_something(draft, instruction):
    edited = apply_edit(draft, instruction)
    assert edited is None or (edited.strip() and edited != draft)


def test_a_long_draft_is_edited_like_a_short_one():
    filler = "Keep the layout as it is and tidy the imports. " * 2000
    assert apply_edit(f"Use MySQL. {filler}", "make it Postgres") == f"Use Postgres. {filler}"
