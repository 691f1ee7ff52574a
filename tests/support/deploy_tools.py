"""The programs that check deploy/."""

import subprocess

from tests.support.processes import ROOT, missing

DEPLOY = ROOT / "deploy"


def tool(name):
    path = ROOT / ".tools" / "deploy" / "bin" / name
    if not path.exists():
        missing(f"Run .ci/install-deploy to get {name}.")
    return path


def output_of(*command, **how):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **how)
    assert done.returncode == 0, done.stderr
    return done.stdout


def self_signed(folder):
    """A certificate for 127.0.0.1, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    output_of(*request.split(), *names, "-out", certificate, "-keyout", key)
    return certificate, key
