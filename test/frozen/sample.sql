-- A small database that uses the extension in every way that leaves something stored, and that
-- records its own answers.  Either flavour must already be installed in the schema "ext".

SET search_path = public, ext;

CREATE FUNCTION sample_vector(seed int, dim int) RETURNS vector IMMUTABLE
RETURN ARRAY(SELECT hashint4(seed % 7 * 16384 + i) % 40 + hashint4(-seed * 16384 - i) % 30
			 FROM generate_series(1, dim) i)::real[]::vector;

CREATE TABLE items (
	id int PRIMARY KEY,
	e vector(12) CHECK (vector_dims(e) = 12),
	score float8 GENERATED ALWAYS AS (
		structured_match('[1,2,3,4,5,6,7,8,9,10,11,12]', e,
						 '{"[1,0,1,0,1,0,1,0,1,0,1,0.1]"}', '[0,1,1,0,0,1,1,0,0,1,1,0]')) STORED
);

-- One index is built from rows that are already there, and both then grow by inserts.
CREATE INDEX items_grown ON items USING structmatch (e);
INSERT INTO items SELECT id, sample_vector(id, 12) FROM generate_series(1, 2200) id;
CREATE INDEX items_built ON items USING structmatch (e) WHERE id % 2 = 0;
INSERT INTO items SELECT id, sample_vector(id, 12) FROM generate_series(2201, 2400) id;
INSERT INTO items VALUES
	(-1, NULL),
	(-2, '[0,0,0,0,0,0,0,0,0,0,0,0]'),
	(-3, '[-0,1e-45,1.1754944e-38,0.1,0.33333334,16777216,1.0000001,-3e15,7.038531e-26,1,2,3]');
DELETE FROM items WHERE id % 10 = 1;
VACUUM items;

-- Arrays, and values wide enough to be stored out of line.
CREATE TABLE directions (name text PRIMARY KEY, controls vector[], wide vector);
INSERT INTO directions VALUES
	('two', ARRAY[sample_vector(5001, 12), sample_vector(5002, 12)],
	 l2_normalize(sample_vector(5003, 3072))),
	('none', '{}', NULL);

CREATE VIEW best AS
SELECT id, structured_match(sample_vector(5004, 12), e,
							(SELECT controls FROM directions WHERE name = 'two'),
							sample_vector(5005, 12), beta => 0.01) AS score
FROM items ORDER BY score DESC, id LIMIT 30;

CREATE VIEW nearest AS
SELECT id, e <-> sample_vector(5004, 12) AS distance
FROM items WHERE id % 2 = 0 ORDER BY distance, id LIMIT 30;

-- A restore refreshes this under an empty search_path.
CREATE MATERIALIZED VIEW kept_best AS TABLE best;

-- Everything above, as bits.
CREATE VIEW state (subject, digest) AS
SELECT subject, md5(string_agg(bits, '' ORDER BY position))
FROM (
	SELECT 'vectors', id, vector_send(e) FROM items
	UNION ALL SELECT 'scores', id, float8send(score) FROM items
	UNION ALL SELECT 'wide', 0, vector_send(wide) FROM directions
	UNION ALL SELECT 'controls', i, vector_send(controls[i])
		FROM directions, generate_subscripts(controls, 1) i
	UNION ALL SELECT 'best', id, int4send(id) || float8send(score) FROM best
	UNION ALL SELECT 'kept_best', id, int4send(id) || float8send(score) FROM kept_best
	UNION ALL SELECT 'nearest', id, int4send(id) || float8send(distance) FROM nearest
) AS all_values (subject, position, bits)
GROUP BY subject;

SET enable_indexscan = off;
CREATE TABLE recorded_state AS TABLE state;
