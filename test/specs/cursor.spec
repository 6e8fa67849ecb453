# A scan holds no lock or pin between rows.  Whatever happens to the index meanwhile, it returns
# the rows of its snapshot, each once and in order.

setup
{
	CREATE FUNCTION near(seed float8) RETURNS vector IMMUTABLE
	RETURN (ARRAY[sin(seed), cos(seed * 1.7), sin(seed * 2.9), cos(seed * 4.3)]
	        || array_fill(0::float8, ARRAY[252]))::vector;
	CREATE TABLE items (id integer, e vector) WITH (autovacuum_enabled = off);
	CREATE INDEX items_e ON items USING structmatch (e);
	INSERT INTO items SELECT i, near(i) FROM generate_series(1, 1200) i;
	CREATE TABLE expected AS SELECT ARRAY(
		SELECT id FROM items WHERE id <= 600 ORDER BY (e <=> near(0)) + id * 0) AS ids;
	DELETE FROM items WHERE id > 600;

	CREATE FUNCTION rest(c refcursor) RETURNS integer[] LANGUAGE plpgsql AS $$
	DECLARE id integer; ids integer[];
	BEGIN
		LOOP
			FETCH c INTO id;
			EXIT WHEN NOT FOUND;
			ids := ids || id;
		END LOOP;
		RETURN ids;
	END $$;
}

teardown { DROP TABLE items, expected; DROP FUNCTION near, rest; }

session reader
setup { SET enable_sort = off; SET jit = off; }
step open
{
	BEGIN;
	DECLARE c CURSOR FOR SELECT id FROM items ORDER BY e <=> near(0) LIMIT ALL;
	MOVE 3 IN c;
	SELECT pg_stat_get_xact_numscans('items_e'::regclass) > 0 AS indexed;
}
step finish { SELECT rest('c') = ids[4:] AS same FROM expected; COMMIT; }

session writer
step split { INSERT INTO items SELECT i, near(i) FROM generate_series(2001, 3200) i; }
step delete { DELETE FROM items WHERE id % 2 = 0; }
# The table's truncation would wait five seconds for the cursor.
step vacuum { VACUUM (TRUNCATE false) items; }
step verify { SELECT structmatch_verify('items_e'); }

permutation open split finish verify

# VACUUM merges and moves partitions, and the inserts reuse its pages and the dead rows' TIDs.
permutation open vacuum split finish verify

# Rows deleted after the snapshot keep their entries.
permutation open delete vacuum finish verify
