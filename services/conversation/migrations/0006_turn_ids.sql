-- Gives each turn an id, by which its steps and operations refer to it. An existing turn's id is made from its input's.
-- `outcome` is NULL while the turn is queued or active. `shown_steps` is how many steps it had when it last parked.
CREATE TABLE turns_with_ids (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL,
    input_seq       BIGINT NOT NULL,
    input_id        TEXT NOT NULL,
    member          TEXT NOT NULL,
    proxy           TEXT,
    door            TEXT NOT NULL,
    steps           BIGINT NOT NULL,
    shown_steps     BIGINT NOT NULL,
    outcome         TEXT,
    transcript      BYTEA,
    traceparent     TEXT,
    size            BIGINT NOT NULL
);

-- The active turn's steps are counted in its conversation's row.
INSERT INTO turns_with_ids
SELECT 'turn_' || t.input_id, t.conversation_id, t.input_seq, t.input_id, t.member, t.proxy, t.door,
       COALESCE(c.steps, t.steps), COALESCE(c.shown_steps, t.steps), t.outcome, t.transcript, t.traceparent, t.size
FROM turns AS t LEFT JOIN conversations AS c ON c.id = t.conversation_id AND c.input_seq = t.input_seq;

-- `state` is the worker's own.
CREATE TABLE steps_with_ids (
    turn_id         TEXT NOT NULL,
    step            BIGINT NOT NULL,
    state           BYTEA NOT NULL,
    PRIMARY KEY (turn_id, step)
);

INSERT INTO steps_with_ids
SELECT 'turn_' || t.input_id, s.step, s.state
FROM turn_steps AS s JOIN turns AS t ON t.conversation_id = s.conversation_id AND t.input_seq = s.input_seq;

-- An operation that has outlived its conversation gets an id that names no turn.
ALTER TABLE operations ADD COLUMN turn_id TEXT NOT NULL DEFAULT '';
UPDATE operations SET turn_id = 'turn_' || COALESCE(
    (SELECT input_id FROM turns
     WHERE turns.conversation_id = operations.conversation_id AND turns.input_seq = operations.input_seq),
    id
);
CREATE INDEX operations_by_turn_id ON operations (turn_id, step, position);

DROP TABLE turns;
ALTER TABLE turns_with_ids RENAME TO turns;
CREATE INDEX turns_by_input ON turns (conversation_id, input_seq);
CREATE INDEX turns_under_way ON turns (member) WHERE outcome IS NULL;
CREATE INDEX turns_unfinished ON turns (conversation_id, input_seq) WHERE outcome IS NULL OR outcome = 'parked';

DROP TABLE turn_steps;
ALTER TABLE steps_with_ids RENAME TO turn_steps;

-- A conversation's row names its active turn, and holds that turn's run.
ALTER TABLE conversations ADD COLUMN turn_id TEXT;
ALTER TABLE conversations ADD COLUMN attempt BIGINT;
ALTER TABLE conversations ADD COLUMN reply_has_embeds BOOLEAN;
UPDATE conversations SET
    turn_id = 'turn_' || input_id,
    attempt = COALESCE((SELECT attempts FROM jobs WHERE family = 'turn' AND subject = conversations.id), 1),
    reply_has_embeds = TRUE
WHERE input_id IS NOT NULL;

ALTER TABLE conversations DROP COLUMN waiting_turns;
ALTER TABLE conversations DROP COLUMN input_id;
ALTER TABLE conversations DROP COLUMN input_seq;
ALTER TABLE conversations DROP COLUMN steps;
ALTER TABLE conversations DROP COLUMN shown_steps;
ALTER TABLE conversations DROP COLUMN direct;
ALTER TABLE conversations DROP COLUMN reply_unplaced;
