-- The passages of the positions from start to just before stop, again, in one row.
CREATE TABLE vector_packs (
    chain_id bigint NOT NULL,
    model    text NOT NULL,
    start    bigint NOT NULL,
    stop     bigint NOT NULL,
    sealed   bytea NOT NULL,
    PRIMARY KEY (chain_id, model, start),
    FOREIGN KEY (chain_id, model) REFERENCES vector_marks ON DELETE CASCADE
);
ALTER TABLE vector_packs ALTER sealed SET STORAGE EXTERNAL;

CREATE FUNCTION erase_vector_pack() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM vector_packs
    WHERE chain_id = OLD.chain_id AND start <= OLD.position AND OLD.position < stop;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_vector_pack AFTER UPDATE ON events
    FOR EACH ROW EXECUTE FUNCTION erase_vector_pack();
