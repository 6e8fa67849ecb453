# Each transaction inserts the row that the other's search should have found.  One must fail.

setup
{
	CREATE TABLE items (id integer, e vector(2));
	CREATE INDEX ON items USING structmatch (e);
	INSERT INTO items VALUES (1, '[1,1]');
}

teardown { DROP TABLE items; }

session one
setup { SET enable_sort = off; SET jit = off; BEGIN ISOLATION LEVEL SERIALIZABLE; }
step one_search { SELECT id FROM items ORDER BY e <=> '[1,0]' LIMIT 1; }
step one_insert { INSERT INTO items VALUES (2, '[0,1]'); }
step one_commit { COMMIT; }

session two
setup { SET enable_sort = off; SET jit = off; BEGIN ISOLATION LEVEL SERIALIZABLE; }
step two_search { SELECT id FROM items ORDER BY e <=> '[0,1]' LIMIT 1; }
step two_insert { INSERT INTO items VALUES (3, '[1,0]'); }
step two_commit { COMMIT; }

permutation one_search two_search one_insert two_insert one_commit two_commit

# Here the second search meets the uncommitted row.
permutation one_search one_insert two_search two_insert one_commit two_commit
