-- The last attempt to notify a device, and why it failed if it did.
ALTER TABLE ask_devices ADD COLUMN attempted_at BIGINT;
ALTER TABLE ask_devices ADD COLUMN failure TEXT;
ALTER TABLE ask_push_subscriptions ADD COLUMN attempted_at BIGINT;
ALTER TABLE ask_push_subscriptions ADD COLUMN failure TEXT;
