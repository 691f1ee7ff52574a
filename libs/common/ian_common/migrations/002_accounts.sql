CREATE TABLE users (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid           uuid NOT NULL UNIQUE,
    email_tag      bytea NOT NULL UNIQUE,
    sealed_profile bytea NOT NULL,
    password_hash  text,
    session_epoch  integer NOT NULL DEFAULT 0,  -- Raising it ends every session.
    is_owner       boolean NOT NULL DEFAULT false,
    created_at     timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX one_owner ON users (is_owner) WHERE is_owner;

CREATE TABLE workspaces (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid           uuid NOT NULL UNIQUE,
    owner_id       bigint NOT NULL REFERENCES users,
    key_tag        bytea NOT NULL,
    sealed_profile bytea NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner_id, key_tag)
);
ALTER TABLE chains ADD FOREIGN KEY (workspace_id) REFERENCES workspaces;

CREATE TABLE members (
    user_id      bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    tier         text NOT NULL CHECK (tier IN ('viewer', 'editor', 'admin')),
    PRIMARY KEY (user_id, workspace_id)
);

CREATE TABLE api_keys (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id      bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    secret_tag   bytea NOT NULL UNIQUE,
    prefix       text NOT NULL,
    sealed_name  bytea NOT NULL,
    reach        text NOT NULL CHECK (reach IN ('account', 'workspace', 'chain', 'connector')),
    tier         text NOT NULL CHECK (tier IN ('viewer', 'editor', 'admin')),
    workspace_id bigint REFERENCES workspaces ON DELETE CASCADE,
    chain_id     bigint REFERENCES chains ON DELETE CASCADE,
    created_at   timestamptz NOT NULL DEFAULT now(),
    revoked_at   timestamptz
);
CREATE INDEX ON api_keys (user_id);
CREATE INDEX ON api_keys (chain_id);

-- Gateways cache who may reach what, and drop that cache on this notice.
CREATE FUNCTION notify_access_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY access_changed;
    RETURN NULL;
END $$;
CREATE TRIGGER access_changed AFTER UPDATE OR DELETE ON users
    EXECUTE FUNCTION notify_access_changed();
CREATE TRIGGER access_changed AFTER UPDATE OR DELETE ON workspaces
    EXECUTE FUNCTION notify_access_changed();
CREATE TRIGGER access_changed AFTER INSERT OR UPDATE OR DELETE ON members
    EXECUTE FUNCTION notify_access_changed();
CREATE TRIGGER access_changed AFTER UPDATE OR DELETE ON api_keys
    EXECUTE FUNCTION notify_access_changed();
CREATE TRIGGER access_changed AFTER UPDATE OF workspace_id, name_tag OR DELETE ON chains
    EXECUTE FUNCTION notify_access_changed();

-- A new chain takes nobody's access away. It can only make a name ambiguous.
CREATE FUNCTION notify_chain_appeared() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY chain_appeared;
    RETURN NULL;
END $$;
CREATE TRIGGER chain_appeared AFTER UPDATE OF size ON chains
    FOR EACH ROW WHEN (OLD.size = 0 AND NEW.size > 0) EXECUTE FUNCTION notify_chain_appeared();
