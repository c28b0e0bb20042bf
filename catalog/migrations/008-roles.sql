-- Who may do what in a catalog that a lab shares. The catalog's owner is a curator.
-- Functions that act with the owner's rights name their schemas, with pg_temp last so that nothing can shadow a table.
SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);

-- Roles belong to the whole server, so each catalog has its own pair.
CREATE FUNCTION catalog_role(kind text) RETURNS name LANGUAGE sql STABLE AS $$
  SELECT (left(current_database(), 54) || '_' || kind)::name
$$;

CREATE FUNCTION is_curator() RETURNS boolean LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT pg_has_role(session_user, (SELECT relowner FROM pg_class WHERE oid = 'datasets'::regclass), 'MEMBER')
    OR EXISTS (SELECT FROM pg_roles WHERE rolname = catalog_role('curator') AND pg_has_role(session_user, oid, 'MEMBER'))
$$;

CREATE FUNCTION require_curator(what text) RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT is_curator() THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s needs a curator, and %s is not one', what, session_user);
  END IF;
END $$;

CREATE FUNCTION log_record_updates() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT is_curator() AND (
    EXISTS (SELECT FROM old_rows WHERE state = 'enrolled') OR EXISTS (SELECT FROM new_rows WHERE state = 'enrolled')
  ) THEN
    PERFORM require_curator('enrolling, or changing an enrolled record,');
  END IF;
  INSERT INTO record_changes (collection, record, action, before, after, actor, login)
  SELECT TG_ARGV[0], pair.record,
    CASE
      WHEN NOT change.after ?| '{state,problem}' THEN 'edit'
      WHEN pair.state = 'enrolled' THEN 'enroll'
      WHEN pair.state = 'problem' THEN 'problem'
      ELSE 'validate'
    END,
    change.before, change.after, current_actor(), session_user
  FROM (
    SELECT new_row.record, new_row.state, to_jsonb(old_row.*) AS before, to_jsonb(new_row.*) AS after
    FROM old_rows old_row JOIN new_rows new_row USING (record) OFFSET 0
  ) pair, LATERAL (
    SELECT jsonb_object_agg(key, pair.before -> key) AS before, jsonb_object_agg(key, value) AS after
    FROM jsonb_each(pair.after) WHERE value <> pair.before -> key AND key NOT IN ('validated_by', 'validated_at')
  ) change
  WHERE change.after IS NOT NULL;
  RETURN NULL;
END $$;

CREATE FUNCTION log_record_deletions() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO record_changes (collection, record, action, before, actor, login)
  SELECT TG_ARGV[0], old_row.record, 'delete', to_jsonb(old_row.*), current_actor(), session_user FROM old_rows old_row;
  RETURN NULL;
END $$;

-- A member adds records, which start unvalidated, and validates them. The log is left to the triggers.
CREATE FUNCTION grant_collection(table_name text) RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = catalog_role('member')) THEN RETURN; END IF;
  EXECUTE format(
    'GRANT SELECT, INSERT (%s), UPDATE (state, problem, validated_by, validated_at) ON collections.%I TO %I',
    (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
     WHERE attrelid = format('collections.%I', table_name)::regclass AND attnum > 0 AND NOT attisdropped
       AND attname NOT IN ('record', 'state', 'problem', 'validated_by', 'validated_at', 'outside_id', 'sequence_id')),
    table_name, catalog_role('member'));
  EXECUTE format('GRANT UPDATE, DELETE ON collections.%I TO %I', table_name, catalog_role('curator'));
END $$;

-- Makes a collection's table match its rows in collection_columns. The table belongs to the catalog's owner,
-- whoever imported first.
CREATE FUNCTION shape_collection(shaped text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  collection collections := (SELECT c FROM collections c WHERE id = shaped);
  target text := format('collections.%I', collection.table_name);
  fresh boolean := to_regclass(target) IS NULL;
  wanted record;
BEGIN
  IF fresh THEN
    EXECUTE format('CREATE TABLE %s (record bigint NOT NULL DEFAULT nextval(''record_numbers''))', target);
    IF NOT EXISTS (SELECT FROM collection_columns WHERE collection_id = shaped AND name = 'id') THEN
      EXECUTE format('ALTER TABLE %s ADD id text COLLATE "C"', target);
    END IF;
  END IF;
  FOR wanted IN
    SELECT name, format_type(atttypid, NULL) AS present,
      format_type(to_regtype(CASE type WHEN 'integer' THEN 'bigint' WHEN 'number' THEN 'float8' ELSE type END), NULL) AS type
    FROM collection_columns LEFT JOIN pg_attribute ON attrelid = target::regclass AND attname = name
    WHERE collection_id = shaped ORDER BY place
  LOOP
    IF wanted.present IS NULL THEN
      EXECUTE format('ALTER TABLE %s ADD %I %s', target, wanted.name, wanted.type);
    ELSIF wanted.present <> wanted.type THEN
      PERFORM require_curator('changing the type of a column');
      EXECUTE format('ALTER TABLE %1$s ALTER %2$I TYPE %3$s USING %2$I::%3$s', target, wanted.name, wanted.type);
    END IF;
  END LOOP;
  IF fresh THEN
    IF collection.has_files THEN
      EXECUTE format('ALTER TABLE %s ADD sha256 text COLLATE "C" NOT NULL, ADD file_size bigint NOT NULL,
        ADD file_extension text NOT NULL', target);
    END IF;
    -- Indexes share the schema's names with the tables, so theirs are ones that no collection can have.
    EXECUTE format($sql$ALTER TABLE %s
      ADD batch bigint NOT NULL,
      ADD state text NOT NULL DEFAULT 'unvalidated' CHECK (state IN ('unvalidated', 'validated', 'problem', 'enrolled')),
      ADD problem text, ADD validated_by text, ADD validated_at timestamptz, ADD outside_id text, ADD sequence_id text,
      ALTER id SET NOT NULL, ADD CONSTRAINT %I PRIMARY KEY (record), ADD CONSTRAINT %I UNIQUE (id)$sql$,
      target, shaped || '-record', shaped || '-id');
    EXECUTE format('CREATE INDEX %I ON %s (batch)', shaped || '-batch', target);
    EXECUTE format('CREATE TRIGGER log_updates AFTER UPDATE ON %s REFERENCING OLD TABLE old_rows NEW TABLE new_rows
      EXECUTE FUNCTION log_record_updates(%L)', target, collection.name);
    EXECUTE format('CREATE TRIGGER log_deletions AFTER DELETE ON %s REFERENCING OLD TABLE old_rows
      EXECUTE FUNCTION log_record_deletions(%L)', target, collection.name);
  END IF;
  PERFORM grant_collection(collection.table_name);
END $$;

CREATE FUNCTION drop_collection(dropped text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  target text := (SELECT format('collections.%I', table_name) FROM collections WHERE id = dropped);
BEGIN
  PERFORM require_curator('deleting');
  -- DROP alone would leave the records out of the log.
  EXECUTE format('DELETE FROM %s', target);
  EXECUTE format('DROP TABLE %s', target);
  DELETE FROM collections WHERE id = dropped;
END $$;

-- Only a table's owner may gather its statistics, and the embedded catalog never does so by itself.
CREATE FUNCTION analyze_collection(analyzed text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  EXECUTE (SELECT format('ANALYZE collections.%I', table_name) FROM collections WHERE id = analyzed);
END $$;

-- What grants cannot say: a member may clear away their own unfinished work, and nothing else.
CREATE FUNCTION guard_removal() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  allowed boolean;
BEGIN
  IF is_curator() THEN RETURN NULL; END IF;
  CASE TG_TABLE_NAME
    WHEN 'datasets' THEN
      allowed := NOT EXISTS (SELECT FROM old_rows WHERE created_by <> session_user OR id IN (SELECT set_id FROM set_members));
    WHEN 'batches' THEN
      allowed := NOT EXISTS (SELECT FROM old_rows WHERE state <> 'creating' OR login <> session_user);
    WHEN 'sets' THEN
      allowed := NOT EXISTS (SELECT FROM old_rows WHERE sha256 IS NOT NULL AND failed = 0);
    WHEN 'object_references' THEN
      allowed := NOT EXISTS (
        SELECT FROM old_rows WHERE (owner_kind = 'set' AND owner_id IN (SELECT id FROM sets))
          OR (owner_kind = 'batch' AND owner_id IN (SELECT id::text FROM batches WHERE state = 'ok')));
    WHEN 'objects' THEN
      allowed := NOT EXISTS (SELECT FROM old_rows JOIN object_references USING (sha256));
    WHEN 'replicas' THEN
      allowed := NOT EXISTS (SELECT FROM old_rows JOIN object_references USING (sha256));
  END CASE;
  IF NOT allowed THEN PERFORM require_curator(CASE TG_OP WHEN 'DELETE' THEN 'deleting' ELSE 'editing' END); END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER guard_deletion AFTER DELETE ON datasets REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_update AFTER UPDATE ON datasets REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_deletion AFTER DELETE ON batches REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_update AFTER UPDATE ON batches REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_update AFTER UPDATE ON sets REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_deletion AFTER DELETE ON object_references REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_deletion AFTER DELETE ON objects REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();
CREATE TRIGGER guard_deletion AFTER DELETE ON replicas REFERENCING OLD TABLE old_rows EXECUTE FUNCTION guard_removal();

-- A finished set takes no more members.
CREATE FUNCTION guard_set_members() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT is_curator() THEN
    IF EXISTS (SELECT FROM sets WHERE sha256 IS NOT NULL AND id IN (SELECT set_id FROM changed_rows)) THEN
      PERFORM require_curator('changing a saved set');
    END IF;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER guard_insertion AFTER INSERT ON set_members REFERENCING NEW TABLE changed_rows EXECUTE FUNCTION guard_set_members();

-- Gives the two roles their rights on every table there is. Does nothing until the catalog is shared.
CREATE FUNCTION grant_catalog_roles() RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  member name := catalog_role('member');
  curator name := catalog_role('curator');
  target text;
  rights text;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = member) THEN RETURN; END IF;
  EXECUTE format('GRANT CONNECT, TEMPORARY ON DATABASE %I TO %I', current_database(), member);
  EXECUTE format('GRANT USAGE ON SCHEMA %I, collections TO %I', current_schema(), member);
  EXECUTE format('GRANT USAGE ON ALL SEQUENCES IN SCHEMA %I TO %I', current_schema(), member);
  FOR target IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() LOOP
    rights := CASE
      -- Whoever can write a portal's tokens can act as the user who serves it.
      WHEN target LIKE '%token%' THEN NULL
      WHEN target IN ('record_changes', 'enrollment_counters', 'issued_ids') OR target LIKE '%migration%' THEN 'SELECT'
      WHEN target IN ('collections', 'collection_columns', 'set_members', 'dataset_parents', 'audits', 'ingest_log') THEN 'SELECT, INSERT'
      WHEN target = 'storage_nodes' THEN 'SELECT, INSERT, UPDATE (mount, failed_at, failure, failed_slowly)'
      WHEN target = 'portal_actions' THEN 'SELECT, INSERT (actor, role, action, details, outcome, message)'
      WHEN target = 'sets' THEN 'SELECT, INSERT, UPDATE'
      WHEN target = 'object_references' THEN 'SELECT, INSERT, DELETE'
      WHEN target = 'objects' THEN 'SELECT, INSERT, DELETE, UPDATE (checked_at, ailing)'
      WHEN target = 'replicas' THEN 'SELECT, INSERT, DELETE, UPDATE (state)'
      ELSE 'SELECT, INSERT, UPDATE, DELETE'
    END;
    IF rights IS NOT NULL THEN EXECUTE format('GRANT %s ON %I TO %I', rights, target, member); END IF;
    IF target NOT IN ('record_changes', 'portal_actions') AND target NOT LIKE '%migration%' THEN
      EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO %I', target, curator);
    END IF;
  END LOOP;
  PERFORM grant_collection(table_name) FROM collections;
END $$;

-- For the catalog's owner, who needs CREATEROLE unless an administrator has made the two roles.
CREATE FUNCTION share_catalog() RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = catalog_role('member')) THEN
    EXECUTE format('CREATE ROLE %I', catalog_role('member'));
  END IF;
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = catalog_role('curator')) THEN
    EXECUTE format('CREATE ROLE %I IN ROLE %I', catalog_role('curator'), catalog_role('member'));
  END IF;
  PERFORM grant_catalog_roles();
END $$;
