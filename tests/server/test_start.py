import re
import stat

import httpx

from ian_common.keyring import format_master_key
from ian_common.sealing import Key
from tests.support.processes import free_port
from tests.support.servers import PASSWORD, Cluster, Embedded, ianagents


def serve_again(server, **settings):
    return ianagents("serve", "--data-dir", server.data, "--port", free_port(), **settings)


async def test_thoughts_survive_a_restart(new_server):
    with new_server() as server:
        api = server.owner()
        saved = api.append("Remember the milk", idempotency_key="k")
        server.restart()

        async with api.mcp(chain="project") as tools:
            assert (await tools.call("search", text="milk"))["thoughts"][0]["uuid"] == saved["uuid"]
        assert api.append("Remember the milk", idempotency_key="k")["uuid"] == saved["uuid"]
        assert api.append("remember milk")["dedup"]
        assert api.append("And bread")["prev_hash"] == saved["chain_hash"]
        assert api.verify()["verified"]
        assert (server.owner_key in server.output) == (server.mode == "embedded")


def test_the_first_start_shows_the_way_in_once(tmp_path):
    with Embedded(tmp_path).cold() as server:
        first = server.output
        token = re.search(r"/#token=(\S+)", first)[1]
        assert f'claude mcp add --transport http ianagents "{server.mcp_url}?' in first
        assert server.api(token).get("/auth/me")["is_owner"]
        assert httpx.get(f"{server.url}/healthz").is_success
        server.api().refused(403, "POST", "/auth/register", email="a@b.c", password=PASSWORD)
        assert server.sql("SHOW fsync")[0][0] == server.sql("SHOW synchronous_commit")[0][0] == "on"
        assert stat.S_IMODE((server.data / "master.key").stat().st_mode) == 0o600

        second = serve_again(server)
        assert second.returncode == 1 and "already using" in second.stderr

        server.restart()
        assert "iak_" not in server.output.removeprefix(first)


def test_an_owner_gets_a_new_key_whether_or_not_the_server_runs(tmp_path):
    with Embedded(tmp_path) as server:
        shown = [ianagents("owner", "--data-dir", server.data).stdout]
        server.stop()
        shown.append(ianagents("owner", "--data-dir", server.data).stdout)
        server.start()
        for output in shown:
            assert server.api(re.search(r"iak_\w+", output)[0]).get("/auth/me")["is_owner"]


def test_a_lost_or_wrong_master_key_stops_the_start_and_is_never_replaced(tmp_path):
    with Embedded(tmp_path) as server:
        server.owner().append("precious")
    file = server.data / "master.key"
    original = file.read_text()

    file.unlink()
    lost = serve_again(server)
    assert lost.returncode == 1 and "master key is missing" in lost.stderr and not file.exists()
    for content, message in ((format_master_key(Key.generate()), "Wrong master key"), ("", "32")):
        file.write_text(content)
        wrong = serve_again(server)
        assert wrong.returncode == 1 and message in wrong.stderr and file.read_text() == content

    file.write_bytes(original.strip().encode("utf-8-sig") + b"\r\n")
    with server:
        assert server.owner().search() == ["precious"]


def test_a_cluster_service_needs_the_right_master_key(tmp_path, cluster_programs):
    with Cluster(tmp_path, cluster_programs) as server:
        for key, message in (("", "is missing"), (format_master_key(Key.generate()), "Wrong")):
            result = ianagents("run", "chain-writer", **server.settings | {"master_key": key})
            assert result.returncode == 1 and message in result.stderr


def test_a_bad_setting_is_named(tmp_path):
    result = ianagents("serve", "--data-dir", tmp_path, registration="maybe")
    assert result.returncode == 1 and "IANAGENTS_REGISTRATION" in result.stderr
    assert "Traceback" not in result.stderr
