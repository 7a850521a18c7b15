-- How an ask was decided. In an inbox it is set only for the recipient who answered, since no other may know.
ALTER TABLE ask_messages ADD COLUMN decision TEXT;
ALTER TABLE ask_audience ADD COLUMN decision TEXT;
CREATE INDEX ask_messages_by_decision ON ask_messages (space, decision, created_at, id) WHERE decision IS NOT NULL;
CREATE INDEX ask_audience_by_decision ON ask_audience (recipient_id, decision, created_at, message_id)
    WHERE decision IS NOT NULL;

-- Messages whose words and decision a sweep has yet to index.
CREATE TABLE ask_search_backlog (
    message_id TEXT PRIMARY KEY
);
INSERT INTO ask_search_backlog SELECT id FROM ask_messages;
