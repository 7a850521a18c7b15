-- An entry has the terms of one part of a subject, for the readers of one scope. `terms` has a space before and after
-- each, and `tokens` is what the full-text index holds for them.

-- Only on PostgreSQL:
CREATE TABLE search_entries (
    subject    TEXT NOT NULL,
    part       BIGINT NOT NULL,
    scope      BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    terms      TEXT NOT NULL,
    tokens     TEXT NOT NULL,
    PRIMARY KEY (subject, part, scope)
);
-- With no pending list, which every search would read whole, whoever had filled it.
CREATE INDEX search_index ON search_entries USING GIN (array_to_tsvector(string_to_array(tokens, ' ')))
    WITH (fastupdate = off);

-- Only on SQLite:
CREATE TABLE search_entries (
    id         INTEGER PRIMARY KEY,
    subject    TEXT NOT NULL,
    part       BIGINT NOT NULL,
    scope      BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    terms      TEXT NOT NULL,
    tokens     TEXT NOT NULL,
    UNIQUE (subject, part, scope)
);
CREATE VIRTUAL TABLE search_index USING fts5 (tokens, content = '', columnsize = 0, detail = none, tokenize = ascii);
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);

-- Deleted entries that the index still has. Taking a token out of it rewrites a page, so that is done a few at a time.
CREATE TABLE search_index_garbage (
    id     INTEGER PRIMARY KEY,
    tokens TEXT NOT NULL
);

-- An entry can get the id of one that was deleted.
CREATE TRIGGER search_entry_added AFTER INSERT ON search_entries BEGIN
    DELETE FROM search_index_garbage WHERE id = new.id;
    INSERT INTO search_index (rowid, tokens) VALUES (new.id, new.tokens);
END;
CREATE TRIGGER search_entry_deleted AFTER DELETE ON search_entries BEGIN
    INSERT INTO search_index_garbage (id, tokens) VALUES (old.id, old.tokens);
END;
CREATE TRIGGER search_garbage_collected AFTER DELETE ON search_index_garbage BEGIN
    INSERT INTO search_index (search_index, rowid, tokens) VALUES ('delete', old.id, old.tokens);
END;
