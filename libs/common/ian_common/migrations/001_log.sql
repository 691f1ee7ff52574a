CREATE TABLE keyring (
    only_row           boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    wrapped_server_key bytea NOT NULL
);

-- A chain exists for callers once it has a name and an event.
CREATE TABLE chains (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uuid         uuid NOT NULL UNIQUE,
    wrapped_key  bytea NOT NULL,
    size         bigint NOT NULL DEFAULT 0,
    erasures     bigint NOT NULL DEFAULT 0,
    workspace_id bigint,
    name_tag     bytea,
    sealed_name  bytea,
    created_at   timestamptz NOT NULL DEFAULT now(),
    UNIQUE (name_tag, workspace_id)
) WITH (fillfactor = 50);
CREATE INDEX ON chains (workspace_id);

-- `events` and `receipts` have no foreign key, whose check would cost as much as the insert.
-- commit_batch locks the chain's row instead, and a trigger deletes them with it.
CREATE TABLE events (
    chain_id  bigint NOT NULL,
    position  bigint NOT NULL,
    kind      text NOT NULL,
    subject   uuid,
    prev_leaf bytea NOT NULL,
    leaf      bytea NOT NULL,
    sealed    bytea NOT NULL,
    PRIMARY KEY (chain_id, position)
);
CREATE INDEX ON events (subject) WHERE subject IS NOT NULL;
ALTER TABLE events ALTER sealed SET STORAGE EXTERNAL;  -- Ciphertext does not compress.

-- Small state folded from the events, and committed with them.
CREATE TABLE records (
    chain_id bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    kind     text NOT NULL,
    key_tag  bytea NOT NULL,
    sealed   bytea NOT NULL,
    PRIMARY KEY (chain_id, kind, key_tag)
) WITH (fillfactor = 50);

-- The result of each recent command, under its idempotency key.
CREATE TABLE receipts (
    chain_id   bigint NOT NULL,
    key_tag    bytea NOT NULL,
    sealed     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (chain_id, key_tag)
);
CREATE INDEX ON receipts USING brin (created_at);

-- How far the writers have answered each partition of the command topic.
CREATE TABLE bus_offsets (
    partition       integer PRIMARY KEY,
    next_offset     bigint NOT NULL,
    latest_deadline bigint NOT NULL
);

-- Bus messages too large for Kafka, which carries only the id.
CREATE TABLE bus_parcels (
    id         uuid PRIMARY KEY,
    sealed     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE cursors (
    consumer      text NOT NULL,
    chain_id      bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    next_position bigint NOT NULL,
    PRIMARY KEY (chain_id, consumer)
);

CREATE TABLE view_snapshots (
    chain_id bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    view     text NOT NULL,
    size     bigint NOT NULL,
    part     integer NOT NULL,
    sealed   bytea NOT NULL,
    PRIMARY KEY (chain_id, view, part)
);
ALTER TABLE view_snapshots ALTER sealed SET STORAGE EXTERNAL;

CREATE FUNCTION delete_chain_log() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM events WHERE chain_id = OLD.id;
    DELETE FROM receipts WHERE chain_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER delete_log AFTER DELETE ON chains FOR EACH ROW EXECUTE FUNCTION delete_chain_log();

-- An event's row is updated only to erase its payload. A table that holds anything derived from
-- a payload adds a trigger like this one, so that its copy goes in the same transaction.
CREATE FUNCTION erase_view_snapshots() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM view_snapshots WHERE chain_id = OLD.chain_id;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_view_snapshots AFTER UPDATE ON events
    FOR EACH ROW EXECUTE FUNCTION erase_view_snapshots();

CREATE TYPE head_move AS (chain_id bigint, old_size bigint, new_size bigint, erasures bigint);
CREATE TYPE offset_move AS (
    partition integer, old_offset bigint, new_offset bigint, latest_deadline bigint
);
CREATE TYPE event_row AS (
    chain_id bigint, position bigint, kind text, subject text,
    prev_leaf bytea, leaf bytea, sealed bytea
);
CREATE TYPE record_row AS (chain_id bigint, kind text, key_tag bytea, sealed bytea);
CREATE TYPE receipt_row AS (chain_id bigint, key_tag bytea, sealed bytea);

-- The one way into the log. It fails, changing nothing, unless every chain and partition still
-- stands where the writer last saw it: that is what stops a stale writer.
CREATE FUNCTION commit_batch(
    heads head_move[], offsets offset_move[], appended event_row[], erased event_row[],
    changed_records record_row[], new_receipts receipt_row[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    head head_move;
    moved offset_move;
    event event_row;
    record record_row;
BEGIN
    FOREACH moved IN ARRAY offsets LOOP
        INSERT INTO bus_offsets VALUES (moved.partition, moved.new_offset, moved.latest_deadline)
        ON CONFLICT (partition) DO UPDATE
            SET next_offset = moved.new_offset, latest_deadline = moved.latest_deadline
            WHERE bus_offsets.next_offset = moved.old_offset;
        IF NOT FOUND THEN RAISE serialization_failure; END IF;
    END LOOP;

    FOREACH head IN ARRAY heads LOOP
        UPDATE chains SET size = head.new_size, erasures = erasures + head.erasures
        WHERE id = head.chain_id AND size = head.old_size;
        IF NOT FOUND THEN RAISE serialization_failure; END IF;
    END LOOP;

    INSERT INTO events
    SELECT chain_id, position, kind, subject::uuid, prev_leaf, leaf, sealed FROM unnest(appended);

    FOREACH event IN ARRAY erased LOOP
        UPDATE events SET sealed = event.sealed
        WHERE chain_id = event.chain_id AND position = event.position;
    END LOOP;

    FOREACH record IN ARRAY changed_records LOOP
        IF record.sealed IS NULL THEN
            DELETE FROM records
            WHERE chain_id = record.chain_id AND kind = record.kind AND key_tag = record.key_tag;
        ELSE
            INSERT INTO records VALUES (record.chain_id, record.kind, record.key_tag, record.sealed)
            ON CONFLICT (chain_id, kind, key_tag) DO UPDATE SET sealed = record.sealed;
        END IF;
    END LOOP;

    INSERT INTO receipts (chain_id, key_tag, sealed) SELECT * FROM unnest(new_receipts);
END $$;
