import asyncio
import io
import json
import stat
import time
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import numpy as np
import pytest
from vybespk_relay import tables

from tests.support.waiting import eventually, until
from voice_agent.account.outbox import Outbox, SharedItem, encode_audio
from voice_agent.account.sharing import Sharing
from voice_agent.domain.intents import Route, Speaker

USD = 10**9
DAY_S = 86_400


def sound(seed, seconds=0.2):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, int(seconds * 16_000)).astype(np.float32)


@asynccontextmanager
async def running(paths, problems=None):
    sharing = Sharing(paths, [].append if problems is None else problems.append, check_s=0.02, retry_s=0.05)
    task = asyncio.create_task(sharing.run())
    try:
        yield sharing
    finally:
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


def texts(relay):
    return sorted(row.text for row in relay.rows(tables.shares))


async def test_only_the_persons_own_harmless_words_are_uploaded(start_relay, paths):
    relay = start_relay().sign_in(sharing=True)
    async with running(paths) as sharing:
        sharing.offer_utterance(sound(0), "Add a retry.", Route.DICTATION, Speaker.ME)
        for speaker in set(Speaker) - {Speaker.ME}:
            sharing.offer_utterance(sound(1), "Not known to be them.", Route.DICTATION, speaker)
        for route in (Route.ASIDE, Route.UNCLEAR, Route.UNMUTE):
            sharing.offer_utterance(sound(2), "Dinner is ready.", route, Speaker.ME)
        sharing.offer_utterance(sound(3), "The password is", Route.ASIDE, Speaker.ME)
        sharing.offer_utterance(sound(4), "purple monkey.", Route.DICTATION, Speaker.ME)
        sharing.offer_utterance(sound(5, 61), "A very long one.", Route.DICTATION, Speaker.ME)
        sharing.offer_utterance(sound(6), "Said before.", Route.DICTATION, Speaker.ME, time.time() - 600)
        sharing.offer_utterance(sound(7, 0.01), "The relay refuses this.", Route.DICTATION, Speaker.ME)
        sharing.offer_text("prompt", "Set DB_PASSWORD to swordfish.")
        sharing.offer_text("result", "The agent's own words.")
        sharing.offer_text("prompt", "Run the tests.")
        sharing.offer_text("answer", "The last one.")
        await eventually(lambda: "The last one." in texts(relay) and not Outbox(paths).waiting())

    assert texts(relay) == ["Add a retry.", "Run the tests.", "The last one."]
    [utterance] = [row for row in relay.rows(tables.shares) if row.audio]
    assert utterance.route == "dictation"
    with wave.open(io.BytesIO(utterance.audio)) as file:
        assert np.allclose(np.frombuffer(file.readframes(10**6), "<i2") / 32767, sound(0), atol=1e-4)


async def test_a_listener_follows_the_switch_and_off_deletes_what_waits(start_relay, paths, vybespk):
    relay, problems, outbox = start_relay(limits={"shared_bytes_per_day": 10_000}).sign_in(), [], Outbox(paths)
    async with running(paths, problems) as sharing:
        sharing.offer_text("prompt", "While off.")
        vybespk("share", "on")
        await eventually(lambda: sharing.on)
        for text in ("One.", "Two.", "Three."):
            sharing.offer_text("prompt", text)
        await eventually(lambda: problems and len(outbox.waiting()) == 2)
        assert {stat.S_IMODE(path.stat().st_mode) for path in outbox.waiting()} == {0o600}

        relay.clock.now += DAY_S
        await eventually(lambda: len(problems) == 2)
        assert problems[0].text.startswith("Sharing is paused: There have been too many uploads today")
        assert "Deleted 1 item not yet uploaded" in vybespk("share", "off")
        relay.clock.now += DAY_S
        sharing.offer_text("prompt", "Before the listener has noticed.")
        await eventually(lambda: not sharing.on)
        assert not outbox.waiting()
        vybespk("share", "on")
        await eventually(lambda: sharing.on)
        sharing.offer_text("prompt", "Zero.")
        await eventually(lambda: "Zero." in texts(relay))
    assert texts(relay) == ["One.", "Two.", "Zero."]
    assert len(problems) == 2


async def test_the_reward_is_paid_once_a_month_for_200_utterances_on_three_days(relay, paths, vybespk):
    relay.sign_in(sharing=True)

    async def say(seeds):
        expected = {f"Sentence {seed}." for seed in seeds}
        async with running(paths) as sharing:
            for seed in seeds:
                sharing.offer_utterance(sound(seed, 0.1), f"Sentence {seed}.", Route.DICTATION, Speaker.ME)
            await asyncio.to_thread(
                until, lambda: time.sleep(0.2) or (expected <= set(texts(relay)) and not Outbox(paths).waiting())
            )

    def upload(seed):
        item = SharedItem(kind="utterance", at=1, text="Again.", audio=encode_audio(sound(seed, 0.1)))
        relay.request("POST", "/v1/shares", relay.token, json=item.model_dump()).raise_for_status()

    await say(range(199))
    relay.clock.now += DAY_S
    await say([199])
    relay.clock.now += DAY_S
    upload(0)  # the same sound again makes no third day
    assert "200 utterances on 2 days; 200 on 3 days earn $2.00" in await asyncio.to_thread(vybespk, "share")
    assert not relay.entries("reward")

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(upload, range(200, 206)))
    assert [entry.amount for entry in relay.entries("reward")] == [2 * USD]
    assert "which earned $2.00" in await asyncio.to_thread(vybespk, "share", "status")

    relay.clock.now += 31 * DAY_S
    upload(300)
    month = json.loads(await asyncio.to_thread(vybespk, "share", "--json"))["month"]
    assert (month["utterances"], month["rewarded"]) == (1, False)


def test_the_relay_takes_only_well_formed_shares(signed_in):
    good = SharedItem(kind="utterance", at=1, text="Hello.", audio=encode_audio(sound(0))).model_dump()
    changes = [
        {"audio": ""},
        {"audio": "bm90IHNvdW5k"},
        {"audio": "?"},
        {"kind": "prompt"},
        {"version": 2},
        {"text": "\0"},
    ]
    changes += [{"audio": encode_audio(sound(0, 80))}, {}]
    statuses = [
        signed_in.request("POST", "/v1/shares", signed_in.token, json=good | one).status_code for one in changes
    ]
    assert statuses == [400] * 6 + [413, 200]


def test_a_full_outbox_drops_its_oldest(paths):
    outbox = Outbox(paths, max_bytes=150_000)
    for at in range(8, 13):
        outbox.add(SharedItem(kind="prompt", at=at, text="Hello."))
    assert [outbox.read(path).at for path in outbox.waiting()] == [10, 11, 12]
