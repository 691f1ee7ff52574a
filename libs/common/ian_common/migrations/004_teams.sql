ALTER TABLE chains ADD forked_from bigint REFERENCES chains ON DELETE SET NULL;
CREATE INDEX ON chains (forked_from) WHERE forked_from IS NOT NULL;
