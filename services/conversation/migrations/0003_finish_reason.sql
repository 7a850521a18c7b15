-- Why a reply ended early, if its provider cut it off.
ALTER TABLE messages ADD COLUMN finish_reason TEXT;
