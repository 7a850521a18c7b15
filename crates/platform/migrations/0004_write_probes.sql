-- Empty, but for the moment in which a health check proves that the database takes writes.
CREATE TABLE write_probes (
    filler BYTEA NOT NULL
);
