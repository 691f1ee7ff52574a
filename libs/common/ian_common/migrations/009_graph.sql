-- Embedding edges. Every other edge is folded from the log.
CREATE TABLE likenesses (
    chain_id bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    number   bigint GENERATED ALWAYS AS IDENTITY,
    start    bigint NOT NULL,  -- The edges of the thoughts from this position to just before stop,
    stop     bigint NOT NULL,
    since    bigint NOT NULL,  -- chosen from among the thoughts at this position or later.
    sealed   bytea,            -- Null from an erasure until the worker has chosen again.
    PRIMARY KEY (chain_id, number)
);
CREATE INDEX ON likenesses (chain_id, stop);

CREATE FUNCTION erase_likenesses() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE likenesses SET sealed = NULL
    WHERE chain_id = OLD.chain_id AND since <= OLD.position AND OLD.position < stop
        AND sealed IS NOT NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_likenesses AFTER UPDATE ON events
    FOR EACH ROW WHEN (OLD.kind = 'thought.appended') EXECUTE FUNCTION erase_likenesses();

-- Under another embedding model, the worker chooses every edge again.
CREATE FUNCTION restart_likenesses() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM cursors WHERE consumer = 'graph';
    DELETE FROM likenesses;
    RETURN NULL;
END $$;
CREATE TRIGGER restart_likenesses AFTER UPDATE ON embedder_setup
    FOR EACH ROW WHEN (NEW.model NOT IN (OLD.model, 'off')) EXECUTE FUNCTION restart_likenesses();
