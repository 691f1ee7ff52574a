ALTER TABLE chains ADD forked_from bigint REFERENCES chains ON DELETE SET NULL;
CREATE INDEX ON chains (forked_from) WHERE forked_from IS NOT NULL;
CREATE INDEX ON members (workspace_id);

CREATE TABLE plans (
    name       text PRIMARY KEY,
    definition jsonb NOT NULL
);
INSERT INTO plans VALUES ('default', '{"name": "default"}');
ALTER TABLE workspaces ADD plan text NOT NULL DEFAULT 'default' REFERENCES plans ON DELETE SET DEFAULT;

CREATE TABLE connectors (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id   bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key_tag        bytea NOT NULL,
    sealed_profile bytea NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (workspace_id, key_tag)
);
ALTER TABLE api_keys ADD connector_id bigint REFERENCES connectors ON DELETE CASCADE;
CREATE INDEX ON api_keys (workspace_id);
CREATE INDEX ON api_keys (connector_id);

-- Invitations and password resets. Each lasts only while its issuer is a member.
CREATE TABLE tickets (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id   bigint NOT NULL,
    issuer_id      bigint NOT NULL,
    token_tag      bytea NOT NULL UNIQUE,
    sealed_purpose bytea NOT NULL,
    expires_at     timestamptz NOT NULL,
    FOREIGN KEY (issuer_id, workspace_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON tickets (workspace_id);

CREATE TRIGGER access_changed AFTER UPDATE ON plans EXECUTE FUNCTION notify_access_changed();
