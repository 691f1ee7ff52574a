import shutil
import zipfile

from ian_common.keyring import format_master_key
from ian_common.sealing import Key
from ianagents.proofs import open_checkpoint
from tests.support.api import CHAIN
from tests.support.project import Memory
from tests.support.servers import Cluster, Embedded


def signed(api):
    note = api.get("/v1/integrity/checkpoint", chain_key=CHAIN)
    return open_checkpoint(note, api.get("/v1/integrity/key")["vkey"])


def test_a_restore_is_reported_and_keeps_later_erasures_and_revocations(new_server, tmp_path):
    with new_server() as server:
        api, file = server.owner(), tmp_path / "backup.zip"
        api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
        api.post("/v1/chains", chain_key="doomed", access_mode="admin")
        _, private = api.append_all("kept", "private")
        people = Memory.create(api, "people", access_mode="admin")
        ana = people.upsert("Ana Secret")
        leaked = api.post("/auth/api-keys", name="leaked")
        assert "does NOT hold the master key" in server.operate("backup", file)
        assert b"private" not in file.read_bytes()

        api.append("after the backup")
        before = signed(api)
        unknown_key = api.post("/auth/api-keys", name="made later")
        assert "Stop the server" in server.fails_to("restore", file, "--replace")
        api.delete(f"/v1/thoughts/{private['uuid']}")
        api.delete(f"/auth/api-keys/{leaked['id']}")
        api.delete("/v1/chains/doomed")
        people.delete(f"/entries/{ana['uuid']}", erase=True)
        server.stop()
        assert "--replace" in server.fails_to("restore", file)
        report = server.operate("restore", file, "--replace")
        server.start()

        assert all(kind in report for kind in ("thought.erased", "key.revoked", "chain.deleted"))
        assert api.search() == ["kept"]
        api.using(leaked["api_key"]).refused(401, "GET", "/v1/chains")
        api.refused(404, "GET", "/v1/chains/doomed")
        assert "Ana Secret" not in api.http.get("/v1/chains/people/bundle").raise_for_status().text
        assert api.verify("people")["verified"]
        verified = api.verify()
        assert (verified["verified"], verified["erased"]) == (True, 1)
        assert verified["restored"]["position"] == 3 < verified["restored"]["size_before"]
        assert signed(api).epoch > before.epoch
        assert api.post("/auth/api-keys", name="new")["id"] > unknown_key["id"]
        assert api.append("life goes on", chain_key="new")["id"] == 1
        assert api.get("/v1/admin/verify")["verified"]


def test_a_backup_moves_a_user_from_embedded_to_a_cluster(tmp_path, cluster_programs):
    file = tmp_path / "backup.zip"
    with Embedded(tmp_path) as laptop:
        saved = laptop.owner().append("moving house")
        vkey = laptop.owner().get("/v1/integrity/key")
        laptop.operate("backup", file)
    cluster = Cluster(tmp_path, cluster_programs)
    assert "Wrong master key" in cluster.fails_to("restore", file)
    cluster.operate("restore", file, "--master-key-file", laptop.data / "master.key")
    with cluster:
        api = cluster.api(laptop.owner_key)
        assert api.append("arrived")["prev_hash"] == saved["chain_hash"]
        assert api.verify()["verified"] and api.get("/v1/integrity/key") == vkey


def test_a_new_machine_needs_a_whole_backup_and_its_key(tmp_path):
    file, keyless, cut = (tmp_path / name for name in ("with.zip", "without.zip", "cut.zip"))
    with Embedded(tmp_path) as old:
        old.owner().append("precious")
        old.operate("backup", file, "--with-master-key")
        old.operate("backup", keyless)
    cut.write_bytes(file.read_bytes()[:-500])
    (tmp_path / "new").mkdir()
    new = Embedded(tmp_path / "new")

    assert "master.key" not in zipfile.ZipFile(keyless).namelist()
    assert "--master-key-file" in new.fails_to("restore", keyless)
    assert "not a whole" in new.fails_to("restore", cut)
    new.operate("restore", file)
    with new:
        assert new.api(old.owner_key).search() == ["precious"]


def test_rotating_the_master_key_keeps_the_data_and_retires_the_old_key(tmp_path):
    with Embedded(tmp_path) as server:
        server.owner().append("precious")
        old = (server.data / "master.key").read_text()
        assert "Stop the server" in server.fails_to("rotate-master-key")
        server.stop()
        server.operate("rotate-master-key")
        assert "Wrong master key" in server.fails_to("owner", master_key=old)
        assert [file.read_text() for file in server.data.glob("retired-*")] == [old]

        given = format_master_key(Key.generate())
        server.operate("rotate-master-key", new_master_key=given)
        assert (server.data / "master.key").read_text().strip() == given
        server.start()
        assert server.owner().search() == ["precious"] and server.owner().verify()["verified"]


def test_a_restore_by_other_means_is_a_rollback_until_it_is_marked(tmp_path):
    with Embedded(tmp_path) as server:
        api, postgres = server.owner(), server.data / "postgres"
        api.append("one")
        api.post(f"/v1/chains/{CHAIN}/page")
        server.stop()
        shutil.copytree(postgres, tmp_path / "copy")
        server.start()
        api.append("two")
        signed(api)
        server.stop()
        shutil.rmtree(postgres)
        shutil.move(tmp_path / "copy", postgres)
        server.start()
        assert api.verify()["broken_at"]["issue"] == "rolled_back"
        server.stop()
        server.operate("mark-restored", "2026-01-01")
        server.start()
        assert api.verify()["restored"]["size_before"] == 2
        # It was published after the time given, but the copy has that, so nothing is repeated.
        assert server.sql("SELECT FROM memory_pages")


def test_a_restore_never_drops_the_tables_of_another_program(tmp_path):
    with Embedded(tmp_path) as server:
        file = tmp_path / "backup.zip"
        server.owner().append("precious")
        server.sql("CREATE TABLE invoices AS SELECT 42 AS total")
        server.operate("backup", file)
        server.stop()
        assert "invoices" in server.fails_to("restore", file, "--replace")
        server.start()
        assert server.sql("SELECT total FROM invoices")[0]["total"] == 42
        server.sql("DROP TABLE invoices")
        server.stop()
        server.operate("restore", file, "--replace")
        server.start()
        assert server.owner().search() == ["precious"]
