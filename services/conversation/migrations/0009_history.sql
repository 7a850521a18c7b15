-- An exchange is a member's message and its answer. Each edit or regeneration is a turn with the next `version`, and
-- from the second on `first_seq` is the `input_seq` of the first. Several turns may answer one message.
ALTER TABLE turns ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE turns ADD COLUMN first_seq BIGINT;
ALTER TABLE turns ADD COLUMN replaced BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX turns_current ON turns (conversation_id, input_seq) WHERE NOT replaced;
CREATE INDEX turns_by_exchange ON turns (conversation_id, first_seq, version) WHERE first_seq IS NOT NULL;

-- `version` is that of the message's turn. A replacement takes a seq of its own, `replaced_seq`, which tells a client
-- that resumes after a seq what has been replaced since.
ALTER TABLE messages ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE messages ADD COLUMN replaced_at BIGINT;
ALTER TABLE messages ADD COLUMN replaced_seq BIGINT;
CREATE INDEX messages_current ON messages (conversation_id, seq) WHERE replaced_at IS NULL;
CREATE INDEX messages_replaced ON messages (conversation_id, replaced_seq, seq) WHERE replaced_seq IS NOT NULL;

-- What a member thinks of an assistant's message.
CREATE TABLE message_feedback (
    conversation_id TEXT NOT NULL,
    member          TEXT NOT NULL,
    message_seq     BIGINT NOT NULL,
    org             TEXT NOT NULL,
    rating          TEXT NOT NULL,
    comment         TEXT,
    updated_at      BIGINT NOT NULL,
    PRIMARY KEY (conversation_id, member, message_seq)
);
CREATE INDEX message_feedback_by_member ON message_feedback (org, member);
