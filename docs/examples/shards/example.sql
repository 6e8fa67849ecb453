-- Loads generated rows through the coordinator, and searches them in both forms.
\set ON_ERROR_STOP on
\pset pager off

CREATE FUNCTION noise(seed int) RETURNS vector LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT hashint8(seed * 384::bigint + d) / 2e9::real FROM generate_series(1, 384) d)::vector;
INSERT INTO items SELECT i, i % 3, noise(i) FROM generate_series(1, 9000) i;
ANALYZE items0, items1, items2;

SELECT noise(-1) AS query, ARRAY[noise(-2), noise(-3)] AS controls, noise(-4) AS target \gset
\echo Through the partitioned table:
\ir merged.sql
\echo From all shards at once:
\ir fan_out.sql
