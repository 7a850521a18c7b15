-- `seq` is that of the conversation's newest message when the call was made.
ALTER TABLE operations ADD COLUMN seq BIGINT NOT NULL DEFAULT 0;
UPDATE operations SET seq = input_seq;
CREATE INDEX operations_by_seq ON operations (conversation_id, seq, id);

-- Whoever has listed, started or joined a conversation. `name_key` is the name in lower case, and NULL for an API key.
CREATE TABLE members (
    org          TEXT NOT NULL,
    member       TEXT NOT NULL,
    display_name TEXT,
    name_key     TEXT,
    PRIMARY KEY (org, member)
);
CREATE INDEX members_by_name ON members (org, name_key);
INSERT INTO members
SELECT org, member, MAX(display_name),
       CASE WHEN SUBSTR(member, 1, 4) <> 'key_' THEN LOWER(MAX(display_name)) END
FROM participants WHERE display_name IS NOT NULL OR role = 'ROLE_OWNER' GROUP BY org, member;

-- Checkpoints of the block that a reply is writing. `record` is a liaison.storage.conversation.v1.OpenText.
-- A row whose block has ended is never read, and a sweep deletes it.
CREATE TABLE open_text (
    conversation_id TEXT NOT NULL,
    id              TEXT NOT NULL,
    message_id      TEXT NOT NULL,
    shown_seq       BIGINT NOT NULL,
    record          BYTEA NOT NULL,
    PRIMARY KEY (conversation_id, id)
);
