-- A participant's row repeats what lists of conversations and of threads filter and sort by, so that an index finds a page.
ALTER TABLE participants ADD COLUMN org TEXT NOT NULL DEFAULT '';
ALTER TABLE participants ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE participants ADD COLUMN updated_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE participants ADD COLUMN archived BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE participants ADD COLUMN needs_attention BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE participants
SET org = c.org, kind = c.kind, updated_at = c.updated_at, archived = c.archived,
    needs_attention = EXISTS (SELECT 1 FROM operation_requests AS r
                              WHERE r.conversation_id = c.id AND r.status = 'pending' AND r.type <> 'question')
FROM conversations AS c WHERE c.id = participants.conversation_id;

DROP INDEX participants_by_member;
CREATE INDEX participants_by_update ON participants (member, org, kind, updated_at, conversation_id);
CREATE INDEX participants_as_threads ON participants (member, org, kind, archived, needs_attention, conversation_id)
    WHERE role <> 'ROLE_INVITED';

-- How many conversations a member takes part in.
CREATE TABLE conversation_counts (
    org    TEXT NOT NULL,
    member TEXT NOT NULL,
    kind   TEXT NOT NULL,
    total  BIGINT NOT NULL,
    PRIMARY KEY (org, member, kind)
);
INSERT INTO conversation_counts SELECT org, member, kind, COUNT(*) FROM participants GROUP BY org, member, kind;

DROP INDEX turns_under_way;
CREATE INDEX turns_under_way ON turns (member, conversation_id) WHERE outcome IS NULL;

-- While the active turn waits for a worker, `offered_at` is set until its clients are told so, and then `wait_is_shown`.
ALTER TABLE conversations ADD COLUMN offered_at BIGINT;
ALTER TABLE conversations ADD COLUMN wait_is_shown BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE conversations SET offered_at = updated_at WHERE turn_id IS NOT NULL AND lease IS NULL;
CREATE INDEX conversations_offered ON conversations (offered_at) WHERE offered_at IS NOT NULL;
