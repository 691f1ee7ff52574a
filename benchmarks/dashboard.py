"""The dashboard in Chromium, drawing without a GPU: a large graph, and a long feed."""

import asyncio
from contextlib import contextmanager

from benchmarks.timing import Timing, heading, report
from tests.support.api import CHAIN
from tests.support.browser import Visitor, chromium
from tests.support.project import Memory
from tests.support.servers import Embedded

NODES = 5000
OPENINGS = 10
BATCH = 250
# Moves the camera on every frame. Gives the seconds between frames, and between fresh pictures.
FRAMES = """async (keys) => {
    const times = [], painted = [], view = document.querySelector("[role=application]");
    const pictures = new MutationObserver(() => painted.push(performance.now()));
    pictures.observe(view.querySelector("canvas"), {attributeFilter: ["width"]});
    for (let frame = 0; frame <= 240; frame++) {
        const key = keys[Math.floor(frame / 4) % keys.length];
        view.dispatchEvent(new KeyboardEvent("keydown", {key}));
        times.push(await new Promise(requestAnimationFrame));
    }
    pictures.disconnect();
    return [times, painted].map((all) => all.slice(1).map((time, n) => (time - all[n]) / 1000));
}"""
# Gives the seconds until the frame that has the feed's rows.
UNTIL_ROWS = """window.untilRows = (start) => new Promise((resolve) => {
    const drawn = () => setTimeout(() => resolve((performance.now() - start) / 1000));
    new MutationObserver((_, observer) => {
        if (!document.querySelector("a.row")) return;
        observer.disconnect();
        requestAnimationFrame(drawn);
    }).observe(document, {childList: true, subtree: true});
});
window.loaded = untilRows(0);"""
GO_TO = """(path) => {
    location.hash = `#/${path}`;
    return untilRows(performance.now());
}"""
PANNING = ["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"]


async def run(bench):
    # Playwright's synchronous API runs an event loop of its own.
    await asyncio.to_thread(_measure, bench)


def _measure(bench):
    heading("Dashboard")
    with _with_a_graph(bench) as server, _owner_of(server) as user:
        _explore(user)
    with bench.filled(bench.large) as server:
        server.restart()  # so that it has no index of the chain in memory
        with _owner_of(server) as user:
            _open_feed(user, bench.large)


@contextmanager
def _owner_of(server):
    with chromium() as browser:
        user = Visitor(browser, server.url, reduced_motion="no-preference")
        user.sign_in(server.owner_key)
        yield user
        assert user.errors == []


@contextmanager
def _with_a_graph(bench):
    folder = bench.kept / f"graph-{NODES}"
    folder.mkdir(parents=True, exist_ok=True)
    with Embedded(folder) as server, server.owner() as api:
        if not (folder / "filled").exists():
            if api.get("/v1/chains")["chains"]:
                raise SystemExit(f"Filling {folder} was interrupted. Delete it.")
            _fill_graph(Memory.create(api), bench.corpus)
            (folder / "filled").touch()
        yield server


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
    user.open(f"chains/{CHAIN}/graph")
    user.page.get_by_role("button", name="Load").click()
    user.sees(f"{NODES:,} nodes")
    _report_frames(user, "panning while the layout runs", PANNING)
    user.page.locator("[role=application][aria-busy=false]").wait_for(timeout=300_000)
    user.press("Fit to the window")
    user.page.wait_for_timeout(2000)
    _report_frames(user, "panning with all in view", PANNING)
    _report_frames(user, "zooming", "++--")


def _report_frames(user, doing, keys):
    devtools = user.page.context.new_cdp_session(user.page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    before = cpu_seconds()
    frames, pictures = user.page.evaluate(FRAMES, list(keys))
    spent = 1000 * (cpu_seconds() - before) / len(frames)
    devtools.detach()
    report(f"Frames, {NODES:,} nodes, {doing}", Timing.of(frames, sum(frames)))
    report("  of which freshly painted", Timing.of(pictures, sum(pictures)))
    print(f"| {'  mean CPU time of the main thread':<58} | {'':>10} | {spent:>8.2f} | {'':>8} |")


def _open_feed(user, thoughts):
    feed, opened, loaded = f"chains/{CHAIN}/thoughts", [], []
    user.page.add_init_script(UNTIL_ROWS)
    for _ in range(1 + OPENINGS):
        user.page.goto("about:blank")
        user.open("chains")
        user.sees_heading("Chains")
        opened.append(user.page.evaluate(GO_TO, feed))
        user.page.reload()
        loaded.append(user.page.evaluate("loaded"))
    for name, seconds in {
        f"Opening a feed of {thoughts:,} thoughts, after a restart": opened[:1],
        "  again": opened[1:],
        "  with a reload of the whole page": loaded,
    }.items():
        report(name, Timing.of(seconds, sum(seconds)))
