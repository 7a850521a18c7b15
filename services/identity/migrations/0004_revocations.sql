-- `target` names a token, a member, an API key or a signing key; the first two by a hash. Its tokens from before
-- `cutoff` have ended, and while it is `blocked` later ones are refused too. Each change gives the row a new `number`.
CREATE TABLE revocations (
    target     TEXT PRIMARY KEY,
    number     BIGINT NOT NULL UNIQUE,
    cutoff     BIGINT NOT NULL,
    blocked    BOOLEAN NOT NULL,
    expires_at BIGINT
);
CREATE INDEX revocations_by_expiry ON revocations (expires_at) WHERE expires_at IS NOT NULL;

-- One row at most. Its lock puts the numbers in the order of their commits.
CREATE TABLE revocation_head (
    id     BIGINT PRIMARY KEY,
    number BIGINT NOT NULL
);
