-- Most keys may not see the asks of operations, which can far outnumber their own.
ALTER TABLE ask_messages ADD COLUMN of_operation BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE ask_messages SET of_operation = TRUE WHERE project_id IN (SELECT id FROM ask_projects WHERE key = '#assistants');
CREATE INDEX ask_messages_of_keys ON ask_messages (space, created_at, id) WHERE NOT of_operation;
CREATE INDEX ask_messages_answered_of_keys ON ask_messages (space, status, created_at, id)
    WHERE status = 'answered' AND NOT of_operation;

-- A kind is found by its statuses, of which asks and steers share one.
DROP INDEX ask_messages_by_kind;
CREATE INDEX ask_messages_cancelled_steers ON ask_messages (space, status, created_at, id)
    WHERE kind = 'steer' AND status = 'cancelled';

-- A status within a project or an agent. Pending asks are few, and are found by their status alone.
CREATE INDEX ask_messages_by_project_status ON ask_messages (project_id, space, status, created_at, id)
    WHERE status <> 'pending';
CREATE INDEX ask_messages_by_agent_status ON ask_messages (space, agent_key, status, created_at, id)
    WHERE status <> 'pending';
CREATE INDEX ask_audience_by_project_status ON ask_audience (recipient_id, project_id, status, created_at, message_id)
    WHERE status <> 'pending';
CREATE INDEX ask_audience_by_agent_status ON ask_audience (recipient_id, agent_key, status, created_at, message_id)
    WHERE status <> 'pending';

CREATE INDEX ask_messages_by_project_agent ON ask_messages (project_id, space, agent_key, created_at, id);
CREATE INDEX ask_audience_by_project_agent ON ask_audience (recipient_id, project_id, agent_key, created_at, message_id);

CREATE INDEX ask_sessions_by_agent ON ask_sessions (space, agent_key, created_at, id);
CREATE INDEX ask_contacts_by_recipient ON ask_contacts (recipient_id);
