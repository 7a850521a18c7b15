CREATE INDEX shared_files_by_file ON shared_files (file_id);

-- Has the ask service keep the uploads that API keys attached to threads.
INSERT INTO jobs (family, subject, queue, attempts, due_at)
SELECT DISTINCT 'media-hold', conversation_id, 'ask', 0, 0 FROM shared_files WHERE asset_id LIKE 'med%';
