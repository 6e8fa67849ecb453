
-- The functions below read their arguments as pgvector's type, so no other may answer to its name.
DO $$
BEGIN
	IF NOT EXISTS (
		SELECT FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid
		WHERE d.classid = 'pg_catalog.pg_type'::pg_catalog.regclass::pg_catalog.oid
			AND d.objid = 'vector'::pg_catalog.regtype::pg_catalog.oid
			AND d.deptype = 'e' AND e.extname = 'vector')
	THEN
		RAISE duplicate_object USING
			MESSAGE = 'the type named "vector" in the chosen schema is not pgvector''s',
			HINT = 'Drop or rename that type, or install structmatch_pgvector in another schema.';
	END IF;
END
$$;
