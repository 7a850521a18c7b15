-- Deleted conversations that had asks, whose content the ask service is told to forget.
CREATE TABLE deleted_conversations (
    id  TEXT PRIMARY KEY,
    org TEXT NOT NULL
);
