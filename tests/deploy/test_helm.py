import json
import os
import secrets
import ssl
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest

from ian_server.services import SERVICES
from tests.support.deploy_tools import DEPLOY, output_of, self_signed, tool
from tests.support.processes import Process, free_port

CHART = DEPLOY / "helm" / "ianagents"
REQUIRED = {"settings": {"KAFKA_SERVERS": "a:9092,b:9092", "PUBLIC_URL": "https://memory.example"}}
EVERYTHING = {
    "settings": {**REQUIRED["settings"], "RATE_LIMIT": 6_000_000, "KAFKA_TLS": True},
    "tlsSecret": "certificates",
    "podAnnotations": {"team": "agents"},
    "ingress": {"enabled": True, "className": "nginx", "tlsSecret": "public"},
}


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """On a real API server, in a namespace that enforces the strictest pod security."""
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    certificate, key = self_signed(folder)
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    store, peer, port = *(f"http://127.0.0.1:{free_port()}" for _ in range(2)), free_port()
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
    }
    api_server = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "token-auth-file": folder / "tokens",
        "service-account-issuer": "https://issuer.example",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-cluster-ip-range": "10.96.0.0/16",
    }
    url, trust = f"https://127.0.0.1:{port}", ssl.create_default_context(cafile=certificate)

    def is_ready():
        with suppress(httpx.TransportError):
            headers = {"authorization": f"Bearer {token}"}
            return httpx.get(f"{url}/readyz", headers=headers, verify=trust).is_success

    def run(*arguments, manifests=None):
        access = {"server": url, "token": token, "certificate-authority": certificate}
        options = flags(access | {"kubeconfig": os.devnull, "cache-dir": folder / "cache"})
        command = [tool("kubectl"), *options, "--warnings-as-errors", *arguments]
        return output_of(*command, input=manifests)

    with ExitStack() as stack:
        for name, options in (("etcd", etcd), ("kube-apiserver", api_server)):
            process = Process([tool(name), *flags(options)], folder / f"{name}.log")
            process.launch()
            stack.callback(process.kill)
        process.wait_until(is_ready)
        run("create", "namespace", "memory")
        run("label", "namespace", "memory", "pod-security.kubernetes.io/warn=restricted")
        yield run


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


def accepted(kubectl, values):
    manifests = output_of(tool("helm"), "template", "prod", CHART, "-f-", input=json.dumps(values))
    dry_run = "apply --namespace=memory --dry-run=server --validate=strict -f- -ojson"
    items = json.loads(kubectl(*dry_run.split(), manifests=manifests))["items"]
    return {(item["kind"], item["metadata"]["name"]): item["spec"] for item in items}


@pytest.mark.parametrize("values", [REQUIRED, EVERYTHING], ids=["least", "most"])
def test_the_chart_passes_a_server_side_dry_run(kubectl, values):
    specs = accepted(kubectl, values)
    for service in SERVICES:
        (container,) = specs["Deployment", f"prod-{service}"]["template"]["spec"]["containers"]
        assert container["args"] == ["run", service] and container["resources"]["requests"]
        assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
    (migration,) = specs["Job", "prod-migration"]["template"]["spec"]["containers"]
    assert (migration["args"], migration["env"]) == (["migrate"], container["env"])
    settings = {each["name"]: each["value"] for each in container["env"]}
    for name, value in values["settings"].items():
        assert settings[f"IANAGENTS_{name}"] == str(value).lower()
    assert (("Ingress", "prod") in specs) == ("ingress" in values)


def test_the_chart_names_a_setting_that_it_lacks():
    done = subprocess.run([tool("helm"), "template", CHART], capture_output=True, text=True)
    assert done.returncode and "Set settings.KAFKA_SERVERS" in done.stderr
