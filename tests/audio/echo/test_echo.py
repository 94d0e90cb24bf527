"""Our own sound, coming back through a made-up room."""

from contextlib import closing

import numpy as np
import pytest
import soxr

from tests.support.loudspeaker import STEP, Air, Loudspeaker
from tests.support.recordings import rms, room_tone, silence, through_room
from tests.support.room import Listener, Scene, at_speaking_level
from tests.support.speech import CORI, LJSPEECH, synthesise
from voice_agent.audio.echo.canceller import Echo
from voice_agent.domain.agents import Allow
from voice_agent.domain.audio import PLAY_RATE
from voice_agent.domain.effects import Cue

SECOND = 16_000
QUESTION = "Claude wants to run the unit tests. Allow it?"
ROOM = room_tone(0.5, seed=1, level=0.04) * np.exp(-np.arange(SECOND // 2) / 1200).astype(np.float32)
ROOM[0] = 1


class Wired:
    """An Echo, driven a block at a time."""

    def __init__(self, suspected, air=None, cancel=True):
        self.echo, self.air = Echo(cancel=cancel, suspected=suspected), air
        self.heard, self.cleaned = [], []
        self.run(silence(2))

    @property
    def position(self):
        return sum(map(len, self.heard))

    def run(self, played, person=None):
        played = np.pad(played, (0, -len(played) % STEP))
        room = room_tone(len(played) / SECOND)
        if person is not None:
            room[: len(person)] += person[: len(room)]
        loud = soxr.resample(played, SECOND, PLAY_RATE).reshape(-1, 3 * STEP)
        for block, to_play, sound in zip(played.reshape(-1, STEP), loud, room.reshape(-1, STEP), strict=True):
            self.echo.played(to_play)
            self.heard.append(sound + self.air.carry(block) if self.air else sound)
            self.cleaned.append(self.echo.remove(self.heard[-1]))

    def say(self, text, person=None):
        self.echo.sentence_began(text)
        self.run(synthesise(text, LJSPEECH), person)
        self.echo.sentence_ended(whole=True)

    def hear(self, speech):
        start = self.position
        self.run(silence(len(speech) / SECOND + 0.3), speech)
        return start, self.position


def test_with_earbuds_every_sample_passes_untouched():
    wired = Wired(suspected=False)
    wired.say(QUESTION, person=synthesise("Wait, don't run anything yet."))
    assert np.array_equal(np.concatenate(wired.cleaned), np.concatenate(wired.heard))
    assert not any(wired.echo.explains(at, at + 512) for at in range(0, wired.position, 512))


@pytest.mark.parametrize("after_s", [0.1, 0.4, 1.5])
def test_a_person_over_our_first_words_is_not_taken_for_a_suspected_echo(after_s):
    wired = Wired(suspected=True)
    wired.say(QUESTION, person=np.concatenate([silence(after_s), synthesise("Don't delete the cache.")]))
    assert np.array_equal(np.concatenate(wired.cleaned), np.concatenate(wired.heard))
    assert not any(wired.echo.explains(at, at + 512) for at in range(0, wired.position, 512))


def test_an_echo_that_nobody_expected_is_found_and_removed():
    wired = Wired(suspected=False, air=Air(Loudspeaker(ROOM, delay_s=0.25)))
    wired.say(QUESTION)
    start = wired.position
    wired.say(QUESTION)
    assert rms(np.concatenate(wired.cleaned)[start:]) < 0.1 * rms(np.concatenate(wired.heard)[start:])
    assert wired.echo.explains(start, wired.position - SECOND // 10)


@pytest.mark.parametrize("voice", [CORI, LJSPEECH])
@pytest.mark.parametrize("overlap_s", [0, 0.4])
def test_an_answer_in_our_own_words_is_not_taken_for_ours(voice, overlap_s):
    wired, answer = Wired(suspected=False), synthesise("Allow it.", voice, rate=1.1)
    before = np.concatenate([np.zeros_like(synthesise(QUESTION, LJSPEECH)), answer])[round(overlap_s * SECOND) :]
    wired.say(QUESTION, person=before)
    spoken = wired.position - 2 * SECOND
    _, end = wired.hear(before[spoken:])
    assert not wired.echo.said("Allow it.", 2 * SECOND + spoken - SECOND, end)


@pytest.mark.parametrize("after_s", [0, 5])
def test_our_own_question_played_back_at_us_is_known(after_s):
    wired = Wired(suspected=False)
    wired.say("Allow it?")
    wired.run(silence(after_s + 0.7))
    span = wired.hear(through_room(synthesise("Allow it?", LJSPEECH), ROOM))
    assert wired.echo.said("Allow it.", *span)
    assert not wired.echo.said("Stop.", *span)


def test_with_cancellation_off_our_words_are_still_known():
    wired = Wired(suspected=True, air=Air(Loudspeaker(ROOM)), cancel=False)
    wired.say(QUESTION)
    assert np.array_equal(np.concatenate(wired.cleaned), np.concatenate(wired.heard))
    assert wired.echo.said("Claude wants to run the unit test. Allow it.", 2 * SECOND, wired.position)
    assert not wired.echo.said("Allow it, but only the fast ones.", 2 * SECOND, wired.position)


def test_on_a_loudspeaker_we_ignore_our_own_question_and_obey_the_person():
    with closing(Listener(Loudspeaker(ROOM, overdrive=1), second_opinions=False)) as listener:
        asking = Scene(listener)
        asking.pause(1)
        asking.ask_permission()
        asking.hear_us_out(0.3)
        assert (asking.lowered_at, asking.transcripts, asking.answers) == ([], [], [])
        asking.play(at_speaking_level(synthesise("Allow it.")))
        asking.pause(1.5)
        assert asking.answers == [("1", Allow())]

        asking.hear_us_out(0.3)
        replying = Scene(listener)
        replying.end_turn("You can stop worrying about the cache, because it is cleared on every deploy.")
        replying.pause(2.1)
        replying.play(at_speaking_level(synthesise("Stop.")))
        replying.pause(1)
        assert replying.routes == ["stop"]
        assert not any("cache" in sentence for sentence in replying.finished)


def test_no_cue_is_mistaken_for_a_voice_even_before_the_echo_is_learnt():
    with closing(Listener(Loudspeaker(ROOM, gain_db=0), second_opinions=False)) as listener:
        scene = Scene(listener)
        heard_as_voice = []
        for cue in Cue:
            scene.cue(cue)
            for _ in range(10):
                scene.pause(0.1)
                heard_as_voice += [cue] if scene.conversation.view().activity == "hearing" else []
    assert heard_as_voice == []


@pytest.mark.parametrize("jump_s", [-0.06, 0.08])
def test_a_jump_in_the_delay_is_not_taken_for_a_person_and_is_soon_followed(jump_s):
    wired = Wired(suspected=True, air=Air(Loudspeaker(ROOM, delay_s=0.15)))
    wired.say(QUESTION)
    wired.run(silence(0.6))
    wired.air, start = Air(Loudspeaker(ROOM, delay_s=0.15 + jump_s)), wired.position
    wired.say(QUESTION)
    cleaned, heard = (np.concatenate(blocks)[start + SECOND :] for blocks in (wired.cleaned, wired.heard))
    assert wired.echo.explains(start, wired.position - SECOND // 10)
    assert rms(cleaned) < rms(heard) / 5


def test_a_word_softer_than_the_echo_gets_through_once_the_room_is_learnt():
    wired, word = Wired(suspected=True, air=Air(Loudspeaker(ROOM))), 0.4 * at_speaking_level(synthesise("Stop."))
    for _ in range(3):
        wired.say(QUESTION)
    for after_s in (0.2, 0.5, 0.8):
        start = wired.position + round(after_s * SECOND)
        wired.say(QUESTION, person=np.concatenate([silence(after_s), word]))
        assert not wired.echo.explains(start, start + len(word))
