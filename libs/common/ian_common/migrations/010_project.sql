-- Numbers one key's staged writes to one chain. It stays when they go, so no number is reused.
CREATE TABLE stages (
    chain_id bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    actor    text NOT NULL,
    last_id  bigint NOT NULL,
    PRIMARY KEY (chain_id, actor)
);

CREATE TABLE staged_writes (
    chain_id bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    actor    text NOT NULL,
    id       bigint NOT NULL,
    sealed   bytea NOT NULL,
    PRIMARY KEY (chain_id, actor, id)
);

-- Times are milliseconds, as in the log.
CREATE TABLE conversations (
    chain_id     bigint NOT NULL REFERENCES chains ON DELETE CASCADE,
    uuid         uuid NOT NULL,
    memory       text NOT NULL,
    peer_tag     bytea,
    sealed_peer  bytea,
    sealed_title bytea NOT NULL,
    created_at   bigint NOT NULL,
    updated_at   bigint NOT NULL,
    PRIMARY KEY (chain_id, uuid)
);
CREATE INDEX ON conversations (chain_id, updated_at);

-- The message and the reply are sealed apart, so that saving one cannot undo an erasure in the
-- other. A turn with no message has been erased.
CREATE TABLE turns (
    chain_id       bigint NOT NULL,
    uuid           uuid NOT NULL,
    conversation   uuid NOT NULL,
    id             bigint GENERATED ALWAYS AS IDENTITY,
    said_at        bigint NOT NULL,
    learning       text NOT NULL,
    generation     integer,
    problem        text,
    bad_answers    integer NOT NULL DEFAULT 0,
    sealed_message bytea,
    sealed_reply   bytea,
    PRIMARY KEY (chain_id, uuid),
    FOREIGN KEY (chain_id, conversation) REFERENCES conversations ON DELETE CASCADE
);
CREATE INDEX ON turns (chain_id, conversation, id);
