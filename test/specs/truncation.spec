# VACUUM shortens the file only when no transaction is using the index, and does not wait for that.

setup
{
	CREATE FUNCTION near(seed float8) RETURNS vector IMMUTABLE
	RETURN (ARRAY[sin(seed), cos(seed * 1.7), sin(seed * 2.9), cos(seed * 4.3)]
	        || array_fill(0::float8, ARRAY[252]))::vector;
	CREATE TABLE items (id integer, e vector) WITH (autovacuum_enabled = off);
	INSERT INTO items SELECT i, near(i) FROM generate_series(1, 2000) i;
	CREATE INDEX items_e ON items USING structmatch (e);
	CREATE TABLE before AS SELECT pg_relation_size('items_e') AS size;
	DELETE FROM items WHERE id < 1900;
}

teardown { DROP TABLE items, before; DROP FUNCTION near; }

session reader
setup { SET enable_sort = off; SET jit = off; }
step begin { BEGIN; }
step search { SELECT id FROM items ORDER BY e <=> near(1950) LIMIT 1; }
step commit { COMMIT; }

session vacuumer
step vacuum { VACUUM items; }
step size { SELECT pg_relation_size('items_e') < size AS shorter FROM before; }

permutation begin search vacuum size search commit vacuum size search
