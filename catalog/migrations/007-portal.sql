-- Named tokens. The table's name keeps it from a shared catalog's members, and users' SQL reads only collections and sets.
CREATE TABLE portal_tokens (
  -- Names the key that sealed the token. The key lies in the workspace that made it, and no other accepts the token.
  issuer text NOT NULL,
  name text NOT NULL,
  role text NOT NULL CHECK (role IN ('viewer', 'validator', 'curator', 'admin')),
  -- HMAC-SHA256 of the name, the role and the token's hash: writing to this table gives nobody a token or a higher role.
  seal text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (issuer, name)
);

CREATE TABLE portal_actions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now(),
  actor text NOT NULL,
  role text NOT NULL,
  -- The database's user, who serves the portal.
  login text NOT NULL DEFAULT session_user,
  action text NOT NULL,
  details json NOT NULL,
  -- `started` comes before long work, whose outcome is a later row.
  outcome text NOT NULL CHECK (outcome IN ('started', 'done', 'refused', 'failed')),
  message text
);

CREATE FUNCTION keep_portal_actions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE insufficient_privilege USING MESSAGE = 'the log of portal actions is never changed';
END $$;
CREATE TRIGGER keep_portal_actions BEFORE UPDATE OR DELETE ON portal_actions
  FOR EACH ROW EXECUTE FUNCTION keep_portal_actions();
