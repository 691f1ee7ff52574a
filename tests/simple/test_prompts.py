import re
import subprocess

from tests.support.api import CHAIN
from tests.support.processes import missing

PATH = f"/v1/chains/{CHAIN}/prompts"


def here(api, text):
    """The server's public URL may not be where this test reaches it."""
    return re.sub(r"http://[^/]+", api.url, text)


def test_the_links_in_a_prompt_work(server, api):
    key = api.post("/v1/chains", chain_key=CHAIN)["api_key"]
    reply = api.post(PATH, api_key=key)
    assert reply["can_save"] and not reply["warnings"]
    assert list(reply["prompts"]) == ["claude", "chatgpt", "gemini", "mcp"]
    assert all(key in each and api.key not in each for each in reply["prompts"].values())
    with server.api() as browser:
        for platform in ("chatgpt", "gemini"):
            read, save = re.findall(r"http\S+", here(api, reply["prompts"][platform]))
            browser.get(save.replace("TEXT", f"Hello+{platform}"))
            assert f"({platform}) Hello {platform}" in browser.get(read)


def test_claudes_command_saves_text_exactly(api):
    api.append("First")
    prompt = here(api, api.post(PATH)["prompts"]["claude"])
    command = re.search(r'^curl [^\n]*a=save.*?^\)"', prompt, re.MULTILINE | re.DOTALL)[0]
    text = 'It\'s "$HOME" & `C++` #1 (100%)'
    done = subprocess.run(["bash", "-c", command.replace("TEXT", text)], capture_output=True)
    if done.returncode == 127:
        missing("curl is not installed.")
    assert api.search() == [text, "First"], done


def test_prompts_follow_the_access_mode(api):
    api.append("First")
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="read")
    reply = api.post(PATH)
    assert (reply["access_mode"], reply["can_save"]) == ("read", False)
    for prompt in reply["prompts"].values():
        assert "read-only" in prompt and not re.search("a=save|supersede|append", prompt)


def test_the_key_is_the_callers_own_unless_that_is_a_session(api):
    api.append("First")
    own = api.post(PATH)
    assert api.key in own["prompts"]["mcp"] and "whole account" in own["warnings"][0]
    with api.using(api.token) as signed_in:
        reply = signed_in.post(PATH)
    assert api.token not in str(reply) and "k=YOUR_KEY" in reply["prompts"]["chatgpt"]
    for useless in (api.token, "iak_0", api.post("/v1/chains", chain_key="other")["api_key"]):
        assert api.refused(422, "POST", PATH, api_key=useless)["field"] == "api_key"


def test_only_an_admin_is_told_the_pages_address(api):
    key = api.post("/v1/chains", chain_key=CHAIN)["api_key"]
    url = api.post(f"/v1/chains/{CHAIN}/page")["url"]
    assert url in api.post(PATH, api_key=key)["prompts"]["gemini"]
    with api.using(key) as scoped:
        assert url not in str(scoped.post(PATH))


def test_a_custom_gpt_gets_actions_within_its_limits(server, api):
    with server.api() as gpt:
        document = gpt.get("/openapi-chatgpt.json")
        instructions = gpt.get("/custom-gpt-instructions.md")
        operations = {
            each["operationId"]: (path, each)
            for path, methods in document["paths"].items()
            for each in methods.values()
        }
        assert document["openapi"].startswith("3.1") and len(operations) <= 30
        for _, each in operations.values():
            assert 0 < len(each["description"]) <= 300
            assert "key" in [parameter["name"] for parameter in each["parameters"]]
        assert "KEY" in instructions and "CHAIN" in instructions and len(instructions) < 8000
        assert set(re.findall(r"[Cc]all `(\w+)`", instructions)) <= operations.keys()
        append = f"{operations['append'][0]}?key={api.key}"
        gpt.post(append, chain_key=CHAIN, agent_id="chatgpt", content="Hello")
    assert api.search() == ["Hello"]
