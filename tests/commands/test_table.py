from tests.support.replay import Replay
from voice_agent.commands import COMMANDS
from voice_agent.core.commands import Command, CommandTable
from voice_agent.core.conversation import Conversation
from voice_agent.domain.intents import Act, Route


def test_every_act_has_one_row():
    answers = {Act.ALLOW_IT, Act.SEND_IT}  # forms of yes and no
    assert sorted(command.act for command in COMMANDS.commands if command.act) == sorted(set(Act) - answers)


def test_a_command_that_names_no_policy_is_confirmed():
    done, talk = [], Replay(agents=())
    added = Command(Route.SETTING, None, done.append, phrases="feed the cat")
    talk.conversation = Conversation(CommandTable([*COMMANDS.commands, added]), talk.settings)
    talk.say("Feed the cat.")
    assert (done, talk.said) == ([], ["I heard: Feed the cat. Do that?"])
    talk.say("Yes.")
    assert len(done) == 1
