-- The embedding of each event that offers text.
CREATE TABLE vectors (
    chain_id        bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    model           text NOT NULL,
    position        bigint NOT NULL,
    sealed_passages bytea NOT NULL,
    sealed_tokens   bytea NOT NULL,
    PRIMARY KEY (chain_id, position, model)
) WITH (toast_tuple_target = 8160);
ALTER TABLE vectors
    ALTER sealed_passages SET STORAGE EXTERNAL, ALTER sealed_tokens SET STORAGE EXTERNAL;

-- Under this model, every event before this position has been embedded. A backfill moves it too.
CREATE TABLE vector_marks (
    chain_id      bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    model         text NOT NULL,
    next_position bigint NOT NULL,
    PRIMARY KEY (chain_id, model)
);

-- What the embedder's cursors are cursors of. When it changes, they start again.
CREATE TABLE embedder_setup (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    model       text NOT NULL,
    uses_qdrant boolean NOT NULL,
    -- From then on erasures are queued, since Qdrant may hold a copy even while it is not in use.
    used_qdrant boolean NOT NULL
);

-- What Qdrant has yet to forget. No position stands for the whole chain.
CREATE TABLE vector_erasures (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chain_id     bigint NOT NULL,
    position     bigint,
    queued_at    timestamptz NOT NULL DEFAULT now(),
    applied_once boolean NOT NULL DEFAULT false
);

CREATE FUNCTION erase_vectors() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM vectors WHERE chain_id = OLD.chain_id AND position = OLD.position;
    INSERT INTO vector_erasures (chain_id, position)
    SELECT OLD.chain_id, OLD.position FROM embedder_setup WHERE used_qdrant;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_vectors AFTER UPDATE ON events FOR EACH ROW EXECUTE FUNCTION erase_vectors();

CREATE FUNCTION erase_chain_vectors() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO vector_erasures (chain_id) SELECT OLD.id FROM embedder_setup WHERE used_qdrant;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_vectors AFTER DELETE ON chains
    FOR EACH ROW EXECUTE FUNCTION erase_chain_vectors();
