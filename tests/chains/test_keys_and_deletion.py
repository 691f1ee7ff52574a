from concurrent.futures import ThreadPoolExecutor

from tests.support.api import CHAIN

PATH = f"/v1/chains/{CHAIN}"


def test_regenerating_a_chain_key_revokes_the_old_one(api):
    old = api.post("/v1/chains", chain_key=CHAIN)["api_key"]
    api.using(old).append("hello")
    shown = api.get(f"{PATH}/key")
    assert old.startswith(shown["key_prefix"]) and old not in str(shown)

    new = api.post(f"{PATH}/key/regenerate", tier="viewer")
    api.using(old).refused(401, "GET", PATH)
    reader = api.using(new["api_key"])
    assert (new["type"], reader.search()) == ("chain", ["hello"])
    reader.refused(403, "POST", "/v1/thoughts", chain_key=CHAIN, agent_id="a", content="x")


def test_racing_regenerations_leave_one_live_key(api):
    api.append("made by an append")
    assert api.get(f"{PATH}/key")["has_key"] is False
    with ThreadPoolExecutor(6) as threads:
        keys = list(threads.map(lambda _: api.post(f"{PATH}/key/regenerate"), range(6)))
    statuses = [api.using(key["api_key"]).send("GET", PATH).status_code for key in keys]
    assert sorted(statuses) == [200] + [401] * 5


def test_deleting_a_chain_destroys_its_key_and_every_row(server, api):
    created = api.post("/v1/chains", chain_key=CHAIN)
    uuid = api.append("doomed")["uuid"]
    api.wait_for_workers(CHAIN, "embedder")
    ((chain_id,),) = server.sql("SELECT id FROM chains WHERE uuid = $1", created["project_uuid"])
    assert api.refused(403, "DELETE", PATH)["error"] == "admin_mode_required"
    api.patch(f"{PATH}/access", access_mode="admin")

    assert api.delete(PATH) == {"chain_key": CHAIN, "deleted": True, "remaining_copies": []}
    api.refused(404, "GET", PATH)
    api.refused(404, "GET", f"/v1/thoughts/{uuid}")
    api.using(created["api_key"]).refused(401, "GET", "/v1/chains")
    assert not server.sql("SELECT FROM chains WHERE id = $1", chain_id)
    for (table,) in server.sql(
        "SELECT table_name FROM information_schema.columns"
        " WHERE column_name = 'chain_id' AND table_schema = 'public'"
    ):
        assert not server.sql(f"SELECT FROM {table} WHERE chain_id = $1", chain_id), table

    assert api.append("a fresh start")["id"] == 1
    assert api.search() == ["a fresh start"] and api.verify()["verified"]


def test_a_chain_can_be_deleted_while_it_is_written(api):
    narrow = api.using(api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")["api_key"])

    def write(number):
        if number == 40:
            return api.send("DELETE", PATH).status_code
        thought = {"chain_key": CHAIN, "agent_id": "a", "content": f"fact {number}"}
        return narrow.send("POST", "/v1/thoughts", **thought).status_code

    with ThreadPoolExecutor(8) as threads:
        statuses = list(threads.map(write, range(120)))
    assert statuses.pop(40) == 200 and set(statuses) <= {201, 401, 404}
    api.refused(404, "GET", PATH)


def test_the_reply_to_a_deletion_lists_forks_of_forks(api):
    api.append("copied")
    for source, target in [(CHAIN, "child"), ("child", "grandchild"), (CHAIN, "other")]:
        api.post("/v1/chains/fork", source_chain_key=source, target_chain_key=target)
    session = api.using(api.token)
    session.delete("/v1/chains/child")

    copies = session.delete(PATH)["remaining_copies"]
    assert [copy["chain_key"] for copy in copies] == ["default/grandchild", "default/other"]
    assert api.search(chain_key="grandchild") == ["copied"]


def test_a_key_made_for_a_chain_that_is_being_deleted_never_works(api):
    for name in "abcd":
        api.post("/v1/chains", chain_key=name, access_mode="admin")
        requests = [("POST", f"/v1/chains/{name}/key/regenerate")] * 7
        requests.insert(2, ("DELETE", f"/v1/chains/{name}"))
        with ThreadPoolExecutor(8) as threads:
            replies = list(threads.map(lambda request: api.send(*request), requests))
        assert replies.pop(2).status_code == 200
        for reply in replies:
            if reply.status_code != 404:
                api.using(reply.json()["api_key"]).refused(401, "GET", "/v1/info")
