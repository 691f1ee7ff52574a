import itertools
import os
import shutil
import zipfile
from base64 import b64encode
from types import SimpleNamespace

import pytest
from nacl.signing import SigningKey

from ian_common import clock
from ian_common.checkpoints.witness import FileWitness
from ian_common.keyring import format_master_key
from ian_common.sealing import Key
from ian_common.settings import Settings
from ian_server.operator import backup as backups
from ian_server.operator.archive import Archive
from ian_server.platforms import Site
from ianagents.proofs import open_checkpoint
from tests.support.api import CHAIN
from tests.support.in_process import new_log
from tests.support.operating import fails_to, operate, with_only
from tests.support.postgres import local_postgres
from tests.support.project import Memory
from tests.support.receiver import Receiver
from tests.support.servers import PASSWORD, Cluster, Embedded, sql
from tests.support.teams import guest
from tests.writer.test_writer import delivery, new_writer, stored

TIERS = ("viewer", "editor", "admin")
MEMBERS = "/v1/workspaces/default/members"
IN_CHAIN = {"chain_key": CHAIN}


def signed(api):
    note = api.get("/v1/integrity/checkpoint", **IN_CHAIN)
    return open_checkpoint(note, api.get("/v1/integrity/key")["vkey"])


# Each of these yields once it is ready for the backup, and again once it is ready for the restore.


def erasures(api):
    api.post("/v1/chains", chain_key="doomed", access_mode="admin")
    _, private = api.append_all("kept", "private")
    people = Memory.create(api, "people", access_mode="admin")
    ana = people.upsert("Ana Secret")
    yield
    api.append("after the backup")
    api.delete(f"/v1/thoughts/{private['uuid']}")
    api.delete("/v1/chains/doomed")
    people.delete(f"/entries/{ana['uuid']}", erase=True)
    yield
    assert api.search() == ["kept"] and api.verify()["erased"] == 1
    api.refused(404, "GET", "/v1/chains/doomed")
    assert "Ana Secret" not in api.http.get("/v1/chains/people/bundle").raise_for_status().text
    assert api.verify("people")["verified"]


def keys(api):
    leaked = api.post("/auth/api-keys", name="leaked")
    bot = api.post("/v1/connectors", connector_key="bot", default_chain_key=CHAIN)
    public = b64encode(bytes(SigningKey.generate().verify_key)).decode()
    api.post("/v1/agents/signer/keys", **IN_CHAIN, key_id="k", public_key_bytes=public)
    api.post("/v1/skills/upload", **IN_CHAIN, skill_id="bad", agent_id="tester", content="rm -rf")
    yield
    unknown = api.post("/auth/api-keys", name="made later")
    api.delete(f"/auth/api-keys/{leaked['id']}")
    api.delete("/v1/connectors/bot")
    api.delete("/v1/agents/signer/keys/k", **IN_CHAIN)
    api.post("/v1/skills/bad/revoke", **IN_CHAIN)
    yield
    for gone in (leaked, bot, unknown):
        api.using(gone["api_key"]).refused(401, "GET", "/v1/chains")
    assert api.post("/auth/api-keys", name="new")["id"] > unknown["id"]
    again = {**IN_CHAIN, "key_id": "again", "public_key_bytes": public}
    assert api.refused(409, "POST", "/v1/agents/signer/keys", **again)["error"] == "key_revoked"
    again = {**IN_CHAIN, "skill_id": "bad", "agent_id": "tester", "content": "ls"}
    assert api.refused(409, "POST", "/v1/skills/upload", **again)["error"] == "skill_revoked"


def team(api):
    changes = {
        guest(api, old).user["id"]: (old, new) for old, new in itertools.permutations(TIERS, 2)
    }
    removed, forgetful = guest(api), guest(api)
    yield
    for user, (_, new) in changes.items():
        api.patch(f"{MEMBERS}/{user}", tier=new)
    api.delete(f"{MEMBERS}/{removed.user['id']}")
    session = forgetful.using(forgetful.token).patch("/auth/me", password="a new password")["token"]
    yield
    tiers = {each["user_id"]: each["tier"] for each in api.get(MEMBERS)["members"]}
    assert tiers.items() >= {u: min(each, key=TIERS.index) for u, each in changes.items()}.items()
    assert removed.user["id"] not in tiers
    api.using(None).refused(401, "POST", "/auth/login", email=forgetful.email, password=PASSWORD)
    for token in (forgetful.token, session):
        api.using(token).refused(401, "GET", "/auth/me")


def outlets(api):
    with Receiver() as receiver:
        hook = api.post("/v1/webhooks", url=receiver.url, chain_key="people")
    for chain in (CHAIN, "people"):
        api.post(f"/v1/chains/{chain}/page")
    yield
    api.delete(f"/v1/webhooks/{hook['id']}")
    api.delete(f"/v1/chains/{CHAIN}/page")
    api.post("/v1/chains/people/page", rotate=True)
    yield
    assert not api.get("/v1/webhooks")["webhooks"]
    assert not any(api.get(f"/v1/chains/{chain}/page")["enabled"] for chain in (CHAIN, "people"))


def a_workspace_that_was_emptied_and_deleted(api):
    api.post("/v1/workspaces", workspace_key="old")
    api.append("moved out", chain_key="old/tenant")
    yield
    api.post("/v1/workspaces/default/assign-chain", chain_key="tenant")
    api.delete("/v1/workspaces/old")
    yield
    assert api.search(chain_key="old/tenant") == ["moved out"]


def test_a_restore_is_reported_and_keeps_later_erasures_and_revocations(new_server, tmp_path):
    with with_only(new_server(webhook_allow="127.0.0.0/8")) as server:
        api, file = server.owner(), tmp_path / "backup.zip"
        api.post("/v1/chains", **IN_CHAIN, access_mode="admin")
        subjects = (erasures, keys, team, a_workspace_that_was_emptied_and_deleted, outlets)
        stories = [story(api) for story in subjects]

        def go_on():
            for story in stories:
                next(story, None)

        go_on()
        size = signed(api).size
        assert "does NOT hold the master key" in operate(server, "backup", file)
        assert b"private" not in file.read_bytes()
        assert "Stop the server" in fails_to(server, "restore", file, "--replace")
        assert "Stop the server" in fails_to(server, "rotate-master-key")
        go_on()
        before = signed(api)
        server.stop()
        assert "--replace" in fails_to(server, "restore", file)
        report = server.operate("restore", file, "--replace")
        server.start()
        go_on()

        assert "1 × thought.erased" in report and "3 × member.changed" in report
        restored = api.verify()["restored"]
        assert (restored["position"], restored["size_before"]) == (size, before.size)
        assert signed(api).epoch > before.epoch
        assert api.append("life goes on", chain_key="new")["id"] == 1
        assert api.get("/v1/admin/verify")["verified"]


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """A stopped server with one thought, and its `backup`, which lacks the master key."""
    with Embedded(tmp_path_factory.mktemp("laptop")) as laptop, laptop.owner() as api:
        laptop.saved, laptop.vkey = api.append("precious"), api.get("/v1/integrity/key")
        api.post(f"/v1/chains/{CHAIN}/page")
        signed(api)
        laptop.backup, laptop.key_file = laptop.folder / "backup.zip", laptop.data / "master.key"
        laptop.operate("backup", laptop.backup)
    return laptop


@pytest.fixture
def stopped(laptop, tmp_path):
    """A copy of the laptop, to change."""
    copy = Embedded(tmp_path)
    shutil.copytree(laptop.data, copy.data)
    return copy


def is_whole(server, **settings):
    file = server.folder / "chain.bundle"
    operate(server, "replay", "state", **settings)
    operate(server, "bundle", "export", CHAIN, file, **settings)
    return "precious" in file.read_text()


def new_key():
    return format_master_key(Key.generate())


def test_a_backup_moves_a_user_from_embedded_to_a_cluster(laptop, tmp_path, cluster_programs):
    cluster = with_only(Cluster(tmp_path, cluster_programs))
    assert "--master-key-file" in fails_to(cluster, "restore", laptop.backup)
    operate(cluster, "restore", laptop.backup, "--master-key-file", laptop.key_file)
    with cluster:
        api = cluster.api(laptop.owner_key)
        assert api.append("arrived")["prev_hash"] == laptop.saved["chain_hash"]
        assert api.verify()["verified"] and api.get("/v1/integrity/key") == laptop.vkey


def test_a_new_machine_needs_the_key_of_the_backup(laptop, tmp_path):
    new, file, wrong = Embedded(tmp_path), tmp_path / "with-key.zip", tmp_path / "wrong.key"
    assert laptop.key_file.read_bytes().strip() not in laptop.backup.read_bytes()
    assert "does not hold its master key" in fails_to(new, "restore", laptop.backup)
    for text, said in ((new_key(), "Wrong master key"), ("hunter2", "not 32 bytes")):
        wrong.write_text(text)
        assert said in fails_to(new, "restore", laptop.backup, "--master-key-file", wrong)

    operate(laptop, "backup", file, "--with-master-key")
    operate(new, "restore", file)
    with new:
        assert new.api(laptop.owner_key).search() == ["precious"]


def test_a_file_that_is_not_a_whole_backup_changes_nothing(laptop, stopped, tmp_path):
    file, whole, nowhere = tmp_path / "bad.zip", laptop.backup.read_bytes(), tmp_path / "nowhere"
    with zipfile.ZipFile(laptop.backup) as backup:
        members = {name: backup.read(name) for name in backup.namelist()}

    def zipped(members, compression=zipfile.ZIP_STORED):
        with zipfile.ZipFile(file, "w", compression) as archive:
            for member in members.items():
                archive.writestr(*member)
        return file.read_bytes()

    deflated = zipped(members, zipfile.ZIP_DEFLATED)
    for content in (
        b"",
        whole[:-500],
        whole.replace(members["events.copy"], members["events.copy"][::-1]),
        deflated[:43] + b"\xff" * 8 + deflated[51:],
        zipped({"manifest.json": '{"manifest_version": 3}'}),
    ):
        file.write_bytes(content)
        assert "not a whole" in fails_to(stopped, "restore", file, data_dir=nowhere)
    assert not nowhere.exists()
    zipped({name: each for name, each in members.items() if name != "events.copy"})
    assert "lacks events" in fails_to(stopped, "restore", file, "--replace")
    assert is_whole(stopped)


def test_a_backup_goes_only_to_an_ordinary_file(laptop, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (pipe, tmp_path / "absent" / "backup.zip"):
        assert f"Cannot write {path}" in fails_to(laptop, "backup", path)
    assert pipe.is_fifo() and list(tmp_path.iterdir()) == [pipe]


def test_rotating_the_master_key_keeps_the_data_and_retires_the_old_key(laptop, stopped):
    key_file, old = stopped.data / "master.key", laptop.key_file.read_text()
    assert "in use" in fails_to(stopped, "rotate-master-key", new_master_key=old)
    stopped.operate("rotate-master-key")
    assert "Wrong master key" in fails_to(stopped, "owner", master_key=old)
    assert [file.read_text() for file in stopped.data.glob("retired-*")] == [old]
    assert "--master-key-file" in fails_to(stopped, "restore", laptop.backup, "--replace")

    # Interrupted before the commit, which leaves a key that opens nothing.
    (upcoming := stopped.data / "next-master.key").write_text(new_key())
    operate(stopped, "rotate-master-key", new_master_key=(given := new_key()))
    assert key_file.read_text().strip() == given

    # With the key in the environment, as in a cluster. The file is left as it is.
    assert "NEW_MASTER_KEY" in fails_to(stopped, "rotate-master-key", master_key=given)
    operate(stopped, "rotate-master-key", master_key=given, new_master_key=(last := new_key()))

    # Interrupted after the commit, which leaves the only key that opens anything.
    upcoming.write_text(last)
    operate(stopped, "rotate-master-key")
    assert key_file.read_text().strip() == last and not upcoming.exists()
    with stopped, stopped.api(laptop.owner_key) as api:
        assert api.search() == ["precious"] and api.verify()["verified"]


def test_a_restore_by_other_means_is_a_rollback_until_it_is_marked(laptop, stopped):
    api = stopped.api(laptop.owner_key)
    with stopped:
        api.append("two")
        signed(api)
    shutil.rmtree(stopped.data / "postgres")
    shutil.copytree(laptop.data / "postgres", stopped.data / "postgres")
    assert "rolled_back at 1" in fails_to(stopped, "replay", "state")

    assert "still to come" in fails_to(stopped, "mark-restored", "2999-01-01")
    operate(stopped, "mark-restored", "2026-01-01")
    with stopped:
        assert api.verify()["restored"]["size_before"] == 2
        # It was published after the time given, but the copy has that, so nothing is repeated.
        assert api.get(f"/v1/chains/{CHAIN}/page")["enabled"]


def test_an_unreadable_checkpoint_is_reported_and_does_not_stop_a_restore(laptop, stopped):
    for file in (stopped.data / "checkpoints").iterdir():
        file.write_bytes(file.read_bytes()[:-1])
    assert "checkpoint_altered" in fails_to(stopped, "replay", "state")
    operate(stopped, "restore", laptop.backup, "--replace")
    assert is_whole(stopped)


def test_a_damaged_key_is_named_and_holds_up_no_other_chain(stopped):
    backup = stopped.folder / "backup.zip"
    with local_postgres(stopped.data / "postgres") as url:
        sql(url, "UPDATE chains SET wrapped_key = sha256(wrapped_key) WHERE name_tag = 'admin'")
        sql(url, "INSERT INTO chains (uuid, wrapped_key, size) VALUES (gen_random_uuid(), '', 1)")
    operate(stopped, "backup", backup, "--with-master-key")
    for said in (
        operate(stopped, "rotate-master-key"),
        operate(stopped, "restore", backup, "--replace"),
        fails_to(stopped, "replay", "state"),
        fails_to(stopped, "doctor"),
    ):
        assert said.count("its key is damaged") == 2
    operate(stopped, "bundle", "export", CHAIN, bundle := stopped.folder / "chain.bundle")
    assert "precious" in bundle.read_text()


def test_an_erasure_is_repeated_as_far_as_a_damaged_backup_allows_and_says_so(tmp_path):
    backup = tmp_path / "backup.zip"
    with Embedded(tmp_path) as server, server.owner() as api:
        memory = Memory.create(api, access_mode="admin")
        uuid = memory.post("/entries", name="Alice", type="entity")["uuid"]
        memory.post("/flush")
        memory.post("/entries", name="Bob", type="entity")
        server.sql("UPDATE staged_writes SET sealed = 'altered'")
        operate(server, "backup", backup)
        server.sql("DELETE FROM staged_writes")
        memory.delete(f"/entries/{uuid}", erase=True)
        server.stop()
        said = operate(server, "restore", backup, "--replace")
        assert f"{uuid} was not repeated in full" in said and "Applied again" not in said
        server.start()
        server.sql("DELETE FROM staged_writes")
        assert memory.names(generation=1) == []


@pytest.mark.parametrize("by_other_means", [False, True])
async def test_a_command_that_kafka_delivers_again_does_not_survive_a_restore(
    platform, tmp_path, monkeypatch, by_other_means
):
    log, file, now = await new_log(platform), tmp_path / "backup.zip", clock.now()

    async def sleep(seconds):
        nonlocal now
        now += int(seconds * clock.SECOND) + 1

    monkeypatch.setattr(clock, "now", lambda: now)
    monkeypatch.setattr(backups, "asyncio", SimpleNamespace(sleep=sleep))
    settings = Settings(master_key=format_master_key(platform.keyring.master))
    witness = FileWitness(tmp_path / "checkpoints")
    cluster = Site(settings, "", platform.pool, witness, lambda _: platform.bus)
    await new_writer(platform).write([delivery(log, "before the backup", offset=0)])
    await backups.back_up(platform, file, with_master_key=False)
    last = delivery(log, "abandoned", offset=1, seconds=settings.command_timeout_seconds)

    if by_other_means:
        await backups.mark_restored(cluster, clock.to_datetime(now))
    else:
        await new_writer(platform).write([last])
        await backups.restore(cluster, Archive(file), None, replace=True)

    assert await new_writer(platform).write([last]) == [None]
    assert await stored(log) == ["before the backup", None]


def test_a_restore_never_drops_what_is_another_programs(laptop, stopped):
    backup, postgres = stopped.folder / "backup.zip", stopped.data / "postgres"
    with local_postgres(postgres) as url:
        sql(url, "CREATE TABLE invoices AS SELECT 42 AS total")
        sql(url, "CREATE VIEW answers AS SELECT 42")
    operate(stopped, "backup", backup)
    assert "table invoices, view answers" in fails_to(stopped, "restore", backup, "--replace")
    with local_postgres(postgres) as url:
        assert sql(url, "SELECT total FROM invoices, answers")[0]["total"] == 42
        sql(url, "DROP TABLE invoices")
        sql(url, "DROP VIEW answers")
    operate(stopped, "restore", backup, "--replace")
    assert is_whole(stopped)
