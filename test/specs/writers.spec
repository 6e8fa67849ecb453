# An open transaction holds no lock inside the index, so it blocks neither inserts nor VACUUM.

setup
{
	CREATE FUNCTION near(seed float8) RETURNS vector IMMUTABLE
	RETURN (ARRAY[sin(seed), cos(seed * 1.7), sin(seed * 2.9), cos(seed * 4.3)]
	        || array_fill(0::float8, ARRAY[252]))::vector;
	CREATE TABLE items (id integer, e vector) WITH (autovacuum_enabled = off);
	CREATE INDEX items_e ON items USING structmatch (e);
}

teardown { DROP TABLE items; DROP FUNCTION near; }

session one
step one_insert { BEGIN; INSERT INTO items SELECT i, near(i) FROM generate_series(1, 500) i; }
step one_commit { COMMIT; }
step one_rollback { ROLLBACK; }

session two
step two_insert { INSERT INTO items SELECT i, near(i) FROM generate_series(501, 1000) i; }
step two_misfit { INSERT INTO items VALUES (0, '[1,2,3]'); }
step vacuum { VACUUM items; }
step verify
{
	SELECT structmatch_verify('items_e'), rows, partitions > 1 AS split
	FROM structmatch_index_info('items_e');
}

# Each session's splits move the other's rows, committed or not.
permutation one_insert two_insert vacuum verify one_commit verify
permutation one_insert two_insert one_rollback verify vacuum verify

# The first vector fixes the dimensions at once, not when it commits.
permutation one_insert two_misfit one_commit verify
