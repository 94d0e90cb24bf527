import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.domain.events import Doubt
from voice_agent.english.project_words.correction import TaughtWords, correct
from voice_agent.english.project_words.lexicon import Lexicon
from voice_agent.english.project_words.terms import Term, TermKind

NAMES = {
    TermKind.FILE: "src/api/user_store.py package.json .gitignore Dockerfile README.md apple.py step2.py LoginForm.tsx "
    "api/views.py admin/views.py order_list.py order-list.py _models.py",
    TermKind.FOLDER: "src api admin frontend",
    TermKind.MODULE: "user_store error_handling",
    TermKind.FUNCTION: "get_user status_code load_dotenv fetchOrderHistory run_tests is_empty "
    "set_up find_user_by_email "
    "push_changes parse_date parseDate register_plugin test_basic_auth save_text open_session _own_file _git",
    TermKind.TYPE: "UserStore Session HTTPClient StreamClosed",
    TermKind.CONSTANT: "MAX_RETRY_COUNT TIMEOUT_S",
    TermKind.BRANCH: "fix/login-redirect main",
    TermKind.DEPENDENCY: "pytest fastapi attrs flask",
}
PROJECT = Lexicon.of(Term(kind, name) for kind, names in NAMES.items() for name in names.split())
TAUGHT = TaughtWords(
    {"Redis": ["red is"], "kubectl": ["cube control"], "Supabase": [], "Claude": ["cloud"], "Celery": ["salary"]}
)


def corrected(text, typed=False):
    return correct(text, PROJECT, TAUGHT, typed)


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("Fix user store dot pie.", "Fix user_store.py."),
        ("Fix user store.py, please", "Fix user_store.py, please"),
        ("Open UserStore.pi", "Open user_store.py"),
        ("Open user underscore store dot P Y", "Open user_store.py"),
        ("Open user's store.py", "Open user_store.py"),
        ("Open user stor dot pie", "Open user_store.py"),
        ("Open source slash API slash user store dot pie", "Open src/api/user_store.py"),
        ("Open admin slash views dot pie", "Open admin/views.py"),
        ("Open src/api/user store.py", "Open src/api/user_store.py"),
        ("Edit package dot Jason and dot git ignore", "Edit package.json and .gitignore"),
        ("Update the Docker file and read me dot MD", "Update the Dockerfile and README.md"),
        ("Run step two dot pie", "Run step2.py"),
        ("Style login form dot TSX", "Style LoginForm.tsx"),
        ("Test the user store class", "Test the UserStore class"),
        ("Test the user store module", "Test the user_store module"),
        ("The HTTP client class's timeout", "The HTTPClient class's timeout"),
        ("There's a bug in get user.", "There's a bug in get_user."),
        ("Why does fetch order history hang?", "Why does fetchOrderHistory hang?"),
        ("We call load dot env twice", "We call load_dotenv twice"),
        ("Raise max retry count to five", "Raise MAX_RETRY_COUNT to five"),
        ("Merge fix slash login redirect into main", "Merge fix/login-redirect into main"),
        ("Run pie test again", "Run pytest again"),
        ("Upgrade fast API.", "Upgrade fastapi."),
        ("Cache the sessions in red is.", "Cache the sessions in Redis."),
        ("Use red is for the cache", "Use Redis for the cache"),
        ("The red is client leaks, and red is is down", "The Redis client leaks, and Redis is down"),
        ("Install red is locally", "Install Redis locally"),
        ("Why is red is so slow?", "Why is Redis so slow?"),
        ("Keep the tokens in red is using a hash", "Keep the tokens in Redis using a hash"),
        ("Why does test basic auth fail?", "Why does test_basic_auth fail?"),
        ("The view uses save text twice", "The view uses save_text twice"),
        ("Fix the underscore git function in models dot pie", "Fix the _git function in _models.py"),
        ("Add a dot git ignore", "Add a .gitignore"),
        ("Move the queue to Reddis", "Move the queue to Redis"),
        ("Cube control should be on the path", "kubectl should be on the path"),
        ("Sign in with super base", "Sign in with Supabase"),
        ("Restart salary and check the salary queue", "Restart Celery and check the Celery queue"),
        ("Ask cloud about it", "Ask Claude about it"),
    ],
)
def test_names_come_out_as_they_are_written(heard, written):
    assert corrected(heard) == (written, ())


@pytest.mark.parametrize(
    "text",
    [
        "Red is the error colour.",
        "The text in red is too small.",
        "Green is for success and red is for errors.",
        "The warning in red is for admins.",
        "I think anything in red is on hold.",
        "Make sure the text in red is for errors.",
        "Deploy it to the cloud.",
        "Sort the staff by salary.",
        "Add salary to the report.",
        "Please test basic auth with an empty password.",
        "Let the user save text.",
        "Editors save text twice.",
        "Check for open session handles.",
        "Why is stream closed before we finish?",
        "It comes from read timeouts.",
        "Replace the dash with an underscore in file names.",
        "Names with underscore get ignored.",
        "Names with a dot get ignored.",
        "Return the status code when the list is empty.",
        "Please run tests and get user feedback.",
        "Improve the error handling in the front end.",
        "Add a user store class.",
        "The setup needs a fast API that doesn't depend on others.",
        "I made an apple pie, and it's in the session.",
        "It is a Flask app.",
        "Don't push changes.",
        # Near a name, and not it.
        "Fix the set user function.",
        "Fix the get users function.",
        "Fix the unregister plugin function.",
        "Fix the find user by phone function.",
        "Run step three dot pie.",
        "Create a file called user story dot pie.",
        "Rename it to user_stor.py.",
        "Make a new file, models dot pie.",
        "Write a function fetch order histories.",
        "See https://example.com/userstore.py and `user store dot pie`.",
    ],
)
def test_everything_else_is_left_alone(text):
    assert corrected(text) == (text, ())


def test_two_equally_good_names_are_left_for_the_person_to_choose():
    text = "Fix order list dot pie, then rename parse date."
    assert corrected(text) == (
        text,
        (
            Doubt("order list dot pie", ("order-list.py", "order_list.py")),
            Doubt("parse date", ("parseDate", "parse_date")),
        ),
    )
    assert corrected("Fix order dash list dot pie") == ("Fix order-list.py", ())


def test_files_of_one_name_are_a_choice_unless_the_folder_was_mentioned():
    assert corrected("Fix views dot pie") == ("Fix views.py", (Doubt("views.py", ("admin/views.py", "api/views.py")),))
    assert corrected("Fix views dot pie in admin") == ("Fix views.py in admin", ())


def test_typed_text_changes_only_for_spoken_punctuation_and_taught_words():
    assert corrected("fix user store dot pie with red is", typed=True) == ("fix user_store.py with Redis", ())
    typed = "rename get user\r\n\tin UserStore.py, user stor dot pie and views.py; import redis; x = cloud_id(cloud)"
    assert corrected(typed, typed=True) == (typed, ())


def test_a_long_paste_comes_back_untouched():
    paste = "user store dot pie " * 60_000
    assert corrected(paste, typed=True)[0] is paste


@given(st.text())
def test_with_no_words_to_offer_any_text_is_unchanged(text):
    assert correct(text, Lexicon(), TaughtWords({})) == (text, ())


WORDS = "user store dot pie slash api views.py get the in red is not don't order list class . , é ` \n 2"


@given(st.lists(st.sampled_from(WORDS.split(" "))).map(" ".join), st.booleans())
def test_no_negation_is_lost_and_every_doubt_points_into_the_text(text, typed):
    written, doubts = corrected(text, typed)
    assert [written.count(word) for word in ("not", "don't")] == [text.count(word) for word in ("not", "don't")]
    assert all(doubt.heard in written and len(doubt.candidates) > 1 for doubt in doubts)
