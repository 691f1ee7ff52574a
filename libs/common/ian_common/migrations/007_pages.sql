-- A chain has a page while it has a row here, and while the user who published it is a member.
CREATE TABLE memory_pages (
    chain_id     bigint PRIMARY KEY REFERENCES chains ON DELETE CASCADE,
    user_id      bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    token_tag    bytea NOT NULL UNIQUE,
    sealed_token bytea NOT NULL
);
