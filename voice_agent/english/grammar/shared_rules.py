"""Rules that several phrases share, and the names that slots accept."""

from voice_agent.english.grammar.templates import Grammar

PAUSES = {
    "end_of_speech_s": "end of speech [pause|gap|silence|time|delay]",
    "breath_gap_s": "(breath|breathe|breathing|breadth|breast|bread) (gap|cap|pause) | breathgap",
    "destructive_breath_gap_s": "destructive [breath|breathe|breathing|breadth] (gap|cap|pause)",
    "continuation_s": "continuation [pause|gap|time|window|wait]",
    "answer_wait_s": "answer (<wait>|delay|pause)",
    "barge_in_s": "(barge in|bargein|barging|barge and|bargain) [pause|time|delay|check]",
    "resume_wait_s": "resume (<wait>|delay|pause)",
    "update_quiet_s": "update quiet [time|pause]",
    "progress_s": "progress [pause|interval]",
    "permission_reminder_s": "permission (reminder|reminders) [pause|interval|time]",
}
MODES = {
    "manual": "manual",
    "accept_edits": "[auto] (accept|except|accepts) (edits|edit) | accepted it's",
    "plan": "plan | planning",
    "auto": "auto | automatic | otto",
    "dont_ask": "don't ask",
    "bypass": "(bypass|by pass) [permissions]",
    "read_only": "(read|reed) only | readonly",
    "workspace": "(workspace|work space) [write]",
    "auto_review": "(auto|automatic) review",
    "full_access": "full access",
    "no_approvals": "no (approvals|approval)",
}
MICROPHONES = {
    "laptop": "laptop | laptop's | laptops | built in | builtin | internal | computer | computer's | mac | mac's"
    " | macbook | macbook's",
    "earbuds": "earbuds | earbud | earbud's | ear (bud|buds) | buds | headset | headset's | headphone | headphones"
    " | earphones | airpods | airpod | air pods | bluetooth",
    "auto": "auto | automatic | automatically | default",
}
AGENT_KINDS = {
    "claude_code": "(claude|cloud|clod|clawed|claud) [code]",
    "codex": "codex | codecs | codec | kodaks | code x",
}

RULES = {
    # What may stand before and after any command.
    "lead": """
        okay | all right | right | so | well | oh | and | now | then | just | hey | please | actually | sorry | anyway
        yeah | yes | yep | no | nope | nah | wait | hang on | hold on | oops | whoops | whoa | woah | ugh | like | but
        great | good | cool | nice | perfect | fine | thanks | thank you | come on | you know [what] | i mean | i said
        (can|could|would|will) (you|we) | let's | go ahead and | i (want|need|would like) you to | you can | maybe
        i'm sorry | excuse me | never mind | i think | quickly | on second (thought|thoughts) | <assistant> | i'm back
        (that|this|it) (sounds|looks|is) (good|great|right|fine|perfect) | (sounds|looks) (good|great|right)
        that's (it|all|everything) | i'm done
    """,
    "tail": "please | thanks | thank you | now | right now | then | for me | okay | will you | would you | <assistant>"
    " | real quick | quickly | though | actually | sorry | already",
    "assistant": "vybespk | vibe speak | vibespeak | assistant | computer | claude | codex",
    "keyword": "command | commend | comand | kommand",
    "misheard_keyword": "commands | commander | commando | commanded | comment | command and",
    # Small words.
    "it": "it | that | this",
    "draft": "[the|my|this|that|our] [whole|entire|current|full] (draft|prompt)",
    "last": "[the|that|my|this] (last|previous|latest) (bit|part|sentence|line|thing|one|change|edit|addition)"
    " [[that] i (said|added|dictated)] | what i (just|last) (said|added|dictated)",
    "that": "that | this | it | that one | that (bit|part) | <last> | what i said",
    "the_agent": "the agent | the coding agent | <kind>",
    "worker": "it | <the_agent>",
    "moment": "[just] (a|one|1) (second|moment|minute|bit|tick|mo) | two (seconds|ticks) | a little [bit|while]",
    "a_bit": "a (bit|little|touch|tad|lot) | a little bit | slightly | much | even | way",
    "wait": "wait | weight | waits | weights | rate | wait time",
    "send": "send | sent | sand | submit | ship",
    "stopping": """
        (stop|abort|halt|stopp|stopped|cease|discontinue) [<it>|[right] there|everything|<the_agent>|<last_order>]
        (stop|abort|halt|cease|discontinue|cancel|terminate) <under_way> | terminate (it|that)
        (stop|quit) (talking|speaking|reading|working [on <it>]|doing <it>)
    """,
    "cancelling": "(cancel|cancelled|canceled) [<it>|everything|<last_order>]",
    "under_way": """
        what (you're|<worker> is) (doing|working on) | whatever (you're|<worker> is) doing
        (the|this|that|my|your) [current|last|previous] (task|turn|operation|action)
    """,
    "last_order": """
        (the|this|that|my) [current|last|previous] (request|command) | (the|that) last (one|thing)
        what i [just] (asked [for|you [to do]]|requested)
    """,
    "giving_up": """
        (forget (it|that|about it)|never mind [that]|[that's] enough|please|i [have] changed my mind) [and]
        i (don't|no longer) (need|want) (it|that) [anymore|any more|now] | hold it | that's (wrong|not (it|right))
    """,
    "set": "set | change | make | put",
    "switch": "switch | change | go | move | swap | flip",
    "speak": "speak | talk | read | speaking",
    "work_verb": """
        run | push | delete | remove | install | deploy | commit | merge | edit | write | overwrite | create | apply
        publish | execute | drop | force push | reset | change | update | read | fetch | download | upload | wipe
    """,
    "relative": """
        son | daughter | kid | kids | child | children | wife | husband | partner | girlfriend | boyfriend | mom | mum
        mother | dad | father | brother | sister | friend | roommate | flatmate | colleague | coworker | co worker
        boss | neighbor | neighbour | dog | cat | baby | family | toddler | boy | girl | grandma | grandpa | spouse
    """,
    "someone": "(my|the|our) [_] <relative> | (someone|somebody) [else]",
    "folder": "folder | directory | project | repo | repository",
    "meant": "(meant|supposed) (as|to (be|go))",
    "not_prompt": "[it's|it was|that's] not [for|part of] (<draft>|dictation|dictating|<the_agent>)",
    "endearment": """
        sweetie | sweetheart | honey | hon | hun | darling | dear | love | babe | baby | buddy | bud | kiddo | kids
        pal | mom | mum | mommy | mummy | dad | daddy | grandma | grandpa | guys | boys | girls | mate | dude | pumpkin
        champ
    """,
    # Slots.
    "text": "_+",
    "nudge": "continue | keep going | carry on | try again",
    "chore": "(run|rerun|re run|commit|push|lint|deploy|merge|rebase|open a (pull request|pr)) [_+]",
    "agent": "_ [_] [_] [_]",
    "name": "_ [_] [_] [_]",
    "person": "_",
    "heard": "_ [_] [_]",
    "letters": "_+",
    "slash": "_+",
    "seconds": "_ [_] [_] [_] [_] [_]",
    "pause": "|".join(PAUSES.values()),
    "gap": "|".join(words for pause, words in PAUSES.items() if pause != "progress_s"),  # not "what's the progress?"
    "mode": "|".join(MODES.values()),
    "microphone": "|".join(MICROPHONES.values()),
    "kind": "|".join(AGENT_KINDS.values()),
}
GRAMMAR = Grammar(RULES)
