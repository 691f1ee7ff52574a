"""Members and plans, set up through the API."""

import secrets

from tests.support.servers import PASSWORD


def invitation(admin, tier="editor", workspace="default", email=None):
    email = email or f"{secrets.token_hex(6)}@example.com"
    return admin.post(f"/v1/workspaces/{workspace}/invitations", email=email, tier=tier)


def guest(admin, tier="editor", workspace="default"):
    """A client for a new account that belongs to this workspace alone."""
    token = invitation(admin, tier, workspace)["token"]
    account = admin.using(None).post("/auth/invitations/register", token=token, password=PASSWORD)
    api = admin.using(account["api_key"])
    api.email, api.user, api.token = account["user"]["email"], account["user"], account["token"]
    return api


def join(admin, member, tier="editor", workspace="default"):
    """Add an existing account, and give the workspace's id."""
    token = invitation(admin, tier, workspace, member.email)["token"]
    return member.post("/auth/invitations/accept", token=token)["workspace"]["id"]


def put_on_plan(server, api, **limits):
    """Put the account's default workspace on a plan of its own, and give the plan's name."""
    name, owner = f"plan-{secrets.token_hex(4)}", server.owner()
    owner.ok("PUT", f"/v1/plans/{name}", **limits)
    owner.post(f"/v1/plans/{name}/assign", workspace_id=api.get("/v1/workspaces/default")["id"])
    return name
