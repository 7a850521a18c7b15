-- Conversations whose messages from `from_seq` on a sweep has yet to index. At 0 that includes the title.
CREATE TABLE conversation_search_backlog (
    conversation_id TEXT PRIMARY KEY,
    from_seq        BIGINT NOT NULL
);
INSERT INTO conversation_search_backlog SELECT id, 0 FROM conversations;
