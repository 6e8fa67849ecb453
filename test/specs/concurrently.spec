# A concurrent build gives each row one entry, whichever phase the row arrives in.

setup
{
	CREATE FUNCTION near(seed float8) RETURNS vector IMMUTABLE
	RETURN (ARRAY[sin(seed), cos(seed * 1.7), sin(seed * 2.9), cos(seed * 4.3)]
	        || array_fill(0::float8, ARRAY[252]))::vector;
	CREATE TABLE items (id integer, e vector) WITH (autovacuum_enabled = off);
	INSERT INTO items SELECT i, near(i) FROM generate_series(1, 300) i;
}

teardown { DROP TABLE items; DROP FUNCTION near; }

# While this transaction is open, the build cannot begin.
session early
step early_insert { BEGIN; INSERT INTO items SELECT i, near(i) FROM generate_series(301, 600) i; }
step early_commit { COMMIT; }

# This one begins too late to hold up the build, which misses its rows.  It holds up validation,
# and its second insert splits partitions of the index that is not yet valid.
session late
step late_insert { BEGIN; INSERT INTO items SELECT i, near(i) FROM generate_series(601, 900) i; }
step late_split
{
	DO $$ BEGIN
		WHILE EXISTS (SELECT FROM pg_index WHERE indrelid = 'items'::regclass AND NOT indisready) LOOP
			PERFORM pg_sleep(0.01);
		END LOOP;
	END $$;
	INSERT INTO items SELECT i, near(i) FROM generate_series(901, 1800) i;
}
step late_commit { COMMIT; }

session builder
step create { CREATE INDEX CONCURRENTLY items_e ON items USING structmatch (e); }
step prepare { CREATE INDEX items_e ON items USING structmatch (e); }
step reindex { REINDEX INDEX CONCURRENTLY items_e; }
step verify { SELECT structmatch_verify('items_e'), rows FROM structmatch_index_info('items_e'); }

permutation early_insert create late_insert early_commit late_split late_commit verify
permutation prepare early_insert reindex late_insert early_commit late_split late_commit verify
