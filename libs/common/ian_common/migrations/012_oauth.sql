-- What makes a chain key an OAuth grant. Codes and tokens are sealed, and none is stored.
CREATE TABLE oauth_grants (
    key_id     bigint PRIMARY KEY REFERENCES api_keys ON DELETE CASCADE,
    -- Names one approval, so that its code works once.
    consent    uuid NOT NULL UNIQUE,
    -- Refresh tokens of earlier generations have been spent.
    generation bigint NOT NULL DEFAULT 0
);
