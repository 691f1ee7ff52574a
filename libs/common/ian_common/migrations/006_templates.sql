-- A template belongs to one chain, or else to a whole workspace.
CREATE TABLE context_templates (
    workspace_id bigint REFERENCES workspaces ON DELETE CASCADE,
    chain_id     bigint REFERENCES chains ON DELETE CASCADE,
    name_tag     bytea NOT NULL,
    sealed       bytea NOT NULL,
    saved_at     timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(workspace_id, chain_id) = 1),
    UNIQUE NULLS NOT DISTINCT (workspace_id, chain_id, name_tag)
);
CREATE INDEX ON context_templates (chain_id);
