-- What the assistant is told besides the messages, each as a JSON object.
ALTER TABLE conversations ADD COLUMN context BYTEA;
ALTER TABLE turns ADD COLUMN context BYTEA;
ALTER TABLE turns ADD COLUMN claims BYTEA;
