CREATE TABLE webhooks (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid            uuid NOT NULL UNIQUE,
    workspace_id    bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    chain_id        bigint REFERENCES chains ON DELETE CASCADE,  -- Null for the whole workspace.
    user_id         bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    actor           text NOT NULL,
    sealed          bytea NOT NULL,
    disabled_reason text,
    created_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON webhooks (workspace_id);
CREATE INDEX ON webhooks (chain_id);

-- A webhook is owed nothing from before its mark. Marks are kept apart from the consumer's cursor,
-- so that resetting the cursor sends nothing again.
CREATE TABLE webhook_marks (
    webhook_id    bigint NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    chain_id      bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    next_position bigint NOT NULL,
    PRIMARY KEY (webhook_id, chain_id)
);
CREATE INDEX ON webhook_marks (chain_id);

-- A delivery points into the log and holds no text, so an erasure has nothing to remove here.
CREATE TABLE webhook_deliveries (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid            uuid NOT NULL DEFAULT gen_random_uuid(),
    webhook_id      bigint NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    chain_id        bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    position        bigint NOT NULL,
    sealed_event    bytea NOT NULL,
    status          text NOT NULL DEFAULT 'pending',
    attempts        integer NOT NULL DEFAULT 0,
    due_at          timestamptz DEFAULT now(),  -- Null unless pending.
    attempted_at    timestamptz,
    response_status integer,
    error           text,
    created_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON webhook_deliveries (webhook_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX ON webhook_deliveries (webhook_id, id);
CREATE INDEX ON webhook_deliveries (chain_id);

-- A webhook ends with the membership or the key that made it.
CREATE FUNCTION disable_webhooks_of_member() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE webhooks SET disabled_reason = 'access_lost'
    WHERE workspace_id = OLD.workspace_id AND user_id = OLD.user_id;
    RETURN NULL;
END $$;
CREATE TRIGGER disable_webhooks AFTER DELETE ON members
    FOR EACH ROW EXECUTE FUNCTION disable_webhooks_of_member();

CREATE FUNCTION disable_webhooks_of_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE webhooks SET disabled_reason = 'access_lost' WHERE actor = 'key:' || OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER disable_webhooks AFTER UPDATE OF revoked_at OR DELETE ON api_keys
    FOR EACH ROW EXECUTE FUNCTION disable_webhooks_of_key();

-- A chain that arrives with a history, being moved or forked, is followed from its present end.
CREATE FUNCTION rehome_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE webhooks SET disabled_reason = 'access_lost'
    WHERE chain_id = NEW.id AND workspace_id IS DISTINCT FROM NEW.workspace_id;
    INSERT INTO webhook_marks
    SELECT id, NEW.id, NEW.size FROM webhooks
    WHERE workspace_id = NEW.workspace_id AND chain_id IS NULL
    ON CONFLICT (webhook_id, chain_id) DO UPDATE SET next_position = NEW.size;
    RETURN NULL;
END $$;
CREATE TRIGGER rehome_webhooks AFTER UPDATE OF workspace_id, name_tag ON chains
    FOR EACH ROW WHEN (OLD.name_tag IS NULL OR OLD.workspace_id IS DISTINCT FROM NEW.workspace_id)
    EXECUTE FUNCTION rehome_webhooks();
