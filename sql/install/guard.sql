
-- Two types named vector in one database would confuse every client library.
DO $$
BEGIN
	IF EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'vector') THEN
		RAISE duplicate_object USING
			MESSAGE = 'extension "structmatch" cannot be installed beside pgvector',
			DETAIL = 'Both define a type named "vector".',
			HINT = 'Use CREATE EXTENSION structmatch_pgvector, which works on pgvector''s columns.';
	END IF;
END
$$;
