from voice_agent.english.narration.screen import read_screen

RULE = "─" * 40


def test_the_input_box_and_timers_are_not_read_but_a_dialog_is():
    reply = "● Done.\n✻ Worked for 6s · done 8:09 AM"
    assert read_screen(f"{reply}\n{RULE}\n› Ask Codex to do anything\n{RULE}\n  GPT-6.3 · shop\n") == "Done."
    assert read_screen(f"{reply}\n{RULE}\n Proceed?\n❯ Yes\n  No\n") == "Done. Proceed? Yes. No."
