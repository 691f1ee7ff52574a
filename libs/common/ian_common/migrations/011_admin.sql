-- The admin chain belongs to no workspace. Changes of access wait here, committed with the change
-- itself, until the writer has appended them to it.
CREATE TABLE admin_outbox (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid    uuid NOT NULL DEFAULT gen_random_uuid(),
    action  text NOT NULL,
    actor   text NOT NULL DEFAULT coalesce(nullif(current_setting('ianagents.actor', true), ''), 'server'),
    details jsonb NOT NULL,
    done_at timestamptz NOT NULL DEFAULT now()
);

-- Takes the action's name, then the columns to record. They must hold no text of a user's.
CREATE FUNCTION note_admin_action() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO admin_outbox (action, details)
    SELECT TG_ARGV[0], jsonb_strip_nulls(jsonb_object_agg(key, value))
    FROM jsonb_each(CASE TG_OP WHEN 'DELETE' THEN to_jsonb(OLD) ELSE to_jsonb(NEW) END)
    WHERE key = ANY(TG_ARGV[1:]);
    RETURN NULL;
END $$;

CREATE TRIGGER note_created AFTER INSERT ON users FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('user.created', 'id');
CREATE TRIGGER note_password AFTER UPDATE OF password_hash ON users FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('user.password_changed', 'id');

CREATE TRIGGER note_created AFTER INSERT ON api_keys FOR EACH ROW EXECUTE FUNCTION note_admin_action(
    'key.created', 'id', 'user_id', 'reach', 'tier', 'workspace_id', 'chain_id', 'connector_id');
CREATE TRIGGER note_revoked AFTER UPDATE OF revoked_at ON api_keys FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('key.revoked', 'id', 'user_id');

CREATE TRIGGER note_added AFTER INSERT ON members FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('member.added', 'workspace_id', 'user_id', 'tier');
CREATE TRIGGER note_changed AFTER UPDATE ON members FOR EACH ROW WHEN (OLD.tier <> NEW.tier)
    EXECUTE FUNCTION note_admin_action('member.changed', 'workspace_id', 'user_id', 'tier');
CREATE TRIGGER note_removed AFTER DELETE ON members FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('member.removed', 'workspace_id', 'user_id');

CREATE TRIGGER note_deleted AFTER DELETE ON connectors FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('connector.deleted', 'id', 'workspace_id');
CREATE TRIGGER note_deleted AFTER DELETE ON webhooks FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('webhook.deleted', 'id', 'workspace_id');
CREATE TRIGGER note_published AFTER INSERT OR UPDATE ON memory_pages FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('page.published', 'chain_id');
CREATE TRIGGER note_withdrawn AFTER DELETE ON memory_pages FOR EACH ROW
    EXECUTE FUNCTION note_admin_action('page.withdrawn', 'chain_id');

CREATE TRIGGER note_moved AFTER UPDATE OF workspace_id ON chains FOR EACH ROW
    WHEN (OLD.workspace_id <> NEW.workspace_id)
    EXECUTE FUNCTION note_admin_action('chain.moved', 'id', 'uuid', 'workspace_id');
CREATE TRIGGER note_deleted AFTER UPDATE OF name_tag ON chains FOR EACH ROW
    WHEN (OLD.size > 0 AND OLD.name_tag IS NOT NULL AND NEW.name_tag IS NULL)
    EXECUTE FUNCTION note_admin_action('chain.deleted', 'id', 'uuid', 'workspace_id', 'size');

CREATE UNIQUE INDEX one_admin_chain ON chains ((true)) WHERE workspace_id IS NULL AND name_tag = 'admin';
