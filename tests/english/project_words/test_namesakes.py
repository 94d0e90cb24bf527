import pytest

from voice_agent.domain.agents import Option, Poll
from voice_agent.english.grammar.choices import pick
from voice_agent.english.narration.speakable import speakable
from voice_agent.english.project_words.namesakes import tell_apart


@pytest.mark.parametrize(
    ("names", "answer", "meant"),
    [
        ("order-list.py order_list.py", "the one with underscores", "order_list.py"),
        ("src/order-list.py src/order_list.py", "dashes", "src/order-list.py"),
        ("parseDate parse_date ParseDate PARSE_DATE", "camel case", "parseDate"),
        ("UserStore.py userstore.py", "the lower case one", "userstore.py"),
        ("tests/client/test_auth.py tests/test_auth.py", "the one in client", "tests/client/test_auth.py"),
        ("tests/client/test_auth.py tests/test_auth.py", "the one in tests", "tests/test_auth.py"),
        ("admin/views.py views.py", "top level", "views.py"),
        ("fix/login-redirect fix-login/redirect", "the second one", "fix-login/redirect"),
        ("get_user set_user", "set underscore user", "set_user"),
    ],
)
def test_tied_names_sound_different_and_can_be_picked_by_their_difference(names, answer, meant):
    offered = tell_apart(names.split())
    assert len(set(map(speakable, offered))) == len(names.split())
    [label] = pick(answer, Poll("Which?", tuple(map(Option, offered))))
    assert offered[label] == meant
