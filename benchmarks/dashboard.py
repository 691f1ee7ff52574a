"""The dashboard in Chromium, drawing without a GPU: a long feed, and a large graph."""

import asyncio

from benchmarks.timing import Timing, heading, report
from tests.support.browser import Visitor, chromium
from tests.support.project import Memory

THOUGHTS = 100_000
NODES = 5000
OPENINGS = 10
BATCH = 250
# Moves the camera on every frame, and gives the seconds between frames.
FRAMES = """async (keys) => {
    const times = [], canvas = document.querySelector("canvas");
    for (let frame = 0; frame <= 240; frame++) {
        const key = keys[Math.floor(frame / 4) % keys.length];
        canvas.dispatchEvent(new KeyboardEvent("keydown", {key}));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, frame) => (time - times[frame]) / 1000);
}"""
PANNING = ["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"]


async def run(bench):
    # Playwright's synchronous API runs an event loop of its own.
    await asyncio.to_thread(_measure, bench)


def _measure(bench):
    with bench.embedded(embedding_model="off", registration="open") as server:
        api = server.register()
        _fill_graph(Memory.create(api, "graph"), bench.corpus)
        with chromium() as browser:
            user = Visitor(browser, server.url, reduced_motion="no-preference")
            user.sign_in(api.token)
            heading("Dashboard")
            _explore(user)
            user.open("chains")
            for _, path, batch in bench.corpus.batches("feed", THOUGHTS):
                api.post(path, **batch)
            api.wait_for_workers("feed")
            _open_feed(user)
            assert user.errors == []


def _fill_graph(memory, corpus):
    """Each entry is related to two before it, the earliest most often, so that there are hubs."""
    pick, uuids = corpus.random, []
    for start in range(0, NODES, BATCH):
        entries = [
            {"name": f"{corpus.words(1)[0]} {n}", "type": pick.choice(["entity", "place", "thing"])}
            for n in range(start, start + BATCH)
        ]
        uuids += memory.post("/batch", entries=entries)["entries"]
        relationships = [
            {"from": uuids[n], "to": uuids[earlier], "label": "knows"}
            for n in range(max(start, 1), start + BATCH)
            for earlier in {int(n * pick.random() ** 2) for _ in range(2)}
        ]
        memory.post("/batch", relationships=relationships)


def _explore(user):
    user.open("chains/graph/graph")
    user.page.get_by_role("button", name="Load").click()
    user.sees(f"{NODES:,} nodes")
    _report_frames(user, "panning while the layout runs", PANNING)
    user.press("Fit to the window")
    user.page.wait_for_timeout(15_000)
    _report_frames(user, "panning with all in view", PANNING)
    _report_frames(user, "zooming", "++--")


def _report_frames(user, doing, keys):
    frames = user.page.evaluate(FRAMES, list(keys))
    report(f"Frames, {NODES:,} nodes, {doing}", Timing.of(frames, sum(frames)))


def _open_feed(user):
    seconds = []
    for _ in range(OPENINGS):
        user.page.goto("about:blank")
        user.open("chains/feed/thoughts")
        user.page.locator("a.row").first.wait_for()
        seconds.append(user.page.evaluate("performance.now()") / 1000)
    report(
        f"Loading the page, to a feed of {THOUGHTS:,} thoughts", Timing.of(seconds, sum(seconds))
    )
