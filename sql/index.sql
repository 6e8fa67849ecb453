\pset tuples_only on
\pset format unaligned
\set VERBOSITY terse
SET jit = off;

-- A vector near its topic's centre, the same on every server.
CREATE FUNCTION near(seed bigint, topic bigint, spread float8 DEFAULT 1) RETURNS vector IMMUTABLE
RETURN ARRAY(SELECT (hashint8extended(~topic, i) + spread * hashint8extended(seed, i)) / 1e20
             FROM generate_series(1, 99) i)::vector;

CREATE FUNCTION scores(query text, indexed boolean) RETURNS float8[] LANGUAGE plpgsql AS $$
DECLARE
	plan json;
	result float8[];
BEGIN
	PERFORM set_config('enable_indexscan', indexed::text, true),
	        set_config('enable_sort', (NOT indexed)::text, true);
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	ASSERT (plan::text LIKE '%StructmatchScan%') = indexed, 'wrong plan';
	EXECUTE format('SELECT ARRAY(%s)', query) INTO result;
	RETURN result;
END $$;

-- Whether the index is sound and gives what a plain scan gives, and the entries that it has.
CREATE FUNCTION state(OUT sound boolean, OUT same boolean, OUT entries bigint) LANGUAGE plpgsql AS $$
BEGIN
	SELECT structmatch_verify('items_e'), rows INTO sound, entries FROM structmatch_index_info('items_e');
	SELECT bool_and(scores(query, true) = scores(query, false)) INTO same
	FROM (VALUES ('structured_match(near(-1, 1), e, ARRAY[near(1, 2), near(2, 3)], near(3, 4))', 'DESC'),
	             ('e <=> near(-2, 2)', 'ASC'),
	             ('e <-> near(-3, 3)', 'ASC'),
	             ('e <#> near(-4, 4)', 'ASC')) orderings (score, direction),
	     unnest(ARRAY['10', 'ALL']) depth,
	     format('SELECT %s FROM items ORDER BY 1 %s LIMIT %s', score, direction, depth) query;
END $$;

CREATE TABLE items (id integer, e vector) WITH (autovacuum_enabled = off);
CREATE INDEX items_e ON items USING structmatch (e);
SELECT state();

-- The first vector fixes the dimensions.  NULL, zero and extreme vectors have chains of their own.
INSERT INTO items VALUES (1, NULL);
INSERT INTO items VALUES (2, array_fill(0, '{99}')), (3, array_fill(1e-20, '{99}')), (4, near(4, 0));
INSERT INTO items VALUES (5, '[1,2,3]');
SELECT state();

-- Partitions split as rows arrive, and rows in a narrow cone get an axis.
INSERT INTO items SELECT i, near(i, i % 5) FROM generate_series(5, 1500) i;
INSERT INTO items SELECT i, near(i, 9, 0.1) FROM generate_series(1501, 3000) i;
SELECT state(), partitions > 2, axes > 0 FROM structmatch_index_info('items_e');

-- An approximate search returns as many rows as were asked for.
SET structmatch.recall = 0.9;
SELECT cardinality(scores('SELECT e <=> near(-1, 1) FROM items ORDER BY 1 LIMIT 25', true));
RESET structmatch.recall;

-- A search that outgrows work_mem.
SET work_mem = '64kB';
SELECT state();
RESET work_mem;

-- Dead rows keep their entries until VACUUM.
DELETE FROM items WHERE id % 10 = 0;
SELECT state();
VACUUM items;
SELECT state();

-- VACUUM merges partitions and shortens the file.
INSERT INTO items SELECT i, NULL FROM generate_series(3001, 9000) i;
INSERT INTO items SELECT i, near(i, 0, 0) FROM generate_series(9001, 10000) i;
SELECT partitions, size FROM structmatch_index_info('items_e') \gset
DELETE FROM items WHERE id > 4 AND id % 10 <> 1;
VACUUM items;
SELECT state(), partitions < :partitions, size < :size FROM structmatch_index_info('items_e');

-- Builds: plain, concurrent and parallel.
INSERT INTO items SELECT i, near(i, i % 5) FROM generate_series(10001, 11000) i;
REINDEX INDEX items_e;
SELECT state();
REINDEX INDEX CONCURRENTLY items_e;
SELECT state();
ALTER TABLE items SET (parallel_workers = 1);
REINDEX INDEX items_e;
SELECT state();

TRUNCATE items;
SELECT state();

DROP TABLE items;
DROP FUNCTION state, scores, near;
