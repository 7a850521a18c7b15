-- `token_id` is that of the member's token that added the device. One with none ends with any of their tokens.
ALTER TABLE ask_push_subscriptions ADD COLUMN token_id TEXT;
ALTER TABLE ask_devices ADD COLUMN token_id TEXT;
-- Answer links name it. It tells a device from those that its recipient had before.
ALTER TABLE ask_devices ADD COLUMN id TEXT NOT NULL DEFAULT '00000000000000000000000000000000';

-- Access that was taken away. An empty `token_id` stands for all of the recipient's tokens, and an empty
-- `recipient_id` for everybody. No device or grant is accepted from them before `refused_until`.
CREATE TABLE ask_ended_access (
    recipient_id  TEXT NOT NULL,
    token_id      TEXT NOT NULL,
    refused_until BIGINT NOT NULL,
    PRIMARY KEY (recipient_id, token_id)
);
CREATE INDEX ask_ended_access_by_age ON ask_ended_access (refused_until);

-- The ask whose answer gave the grant, which was exactly a day before it expires.
ALTER TABLE ask_grants ADD COLUMN message_id TEXT;
UPDATE ask_grants SET message_id = (
    SELECT MIN(m.id) FROM ask_messages m
    WHERE m.settled_at = ask_grants.expires_at - 86400000000 AND m.session_id = ask_grants.session_id AND m.kind = 'ask'
);
CREATE INDEX ask_grants_by_recipient ON ask_grants (recipient_id);

-- Whether the key that made it has the scope `operations:read`.
ALTER TABLE ask_webhooks ADD COLUMN sees_operations BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE ask_webhooks ADD COLUMN disabled_at BIGINT;
-- A liaison.ask.v1.WebhookFailure.
ALTER TABLE ask_webhooks ADD COLUMN last_failure BYTEA;

-- The decided asks of deleted projects, for the audit. `record` is a liaison.ask.v1.MessageRecord, as erasure
-- leaves it, and with no person's name.
CREATE TABLE ask_archived_asks (
    id           TEXT PRIMARY KEY,
    space        TEXT NOT NULL,
    project_name TEXT NOT NULL,
    status       TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    settled_at   BIGINT,
    record       BYTEA NOT NULL
);
