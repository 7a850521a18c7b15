-- At most one row, which says where the database was when a server last took it up. A copy has the row, and is elsewhere.
-- On SQLite `fingerprint` is the file's inode, `born_at` its time of birth, and `generation` grows as it is written.
-- On PostgreSQL `fingerprint` is the OIDs of the database and of this table, and the transaction that wrote the row.
CREATE TABLE database_identity (
    id          BIGINT PRIMARY KEY CHECK (id = 1),
    fingerprint TEXT NOT NULL,
    born_at     BIGINT,
    generation  BIGINT NOT NULL,
    timeline    BIGINT
);
