-- The tables that the client examples use, with enough rows to be worth an index.
-- First: CREATE EXTENSION structmatch (or structmatch_pgvector).

CREATE TABLE categories (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE items (name text PRIMARY KEY, category_id int NOT NULL REFERENCES categories,
                    embedding vector(8));

INSERT INTO categories VALUES (1, 'tools'), (2, 'toys'), (3, 'books');
INSERT INTO items
SELECT 'item ' || i, 1 + i % 3, ARRAY(SELECT sin(i * sqrt(d + 0.5)) FROM generate_series(1, 8) d)
FROM generate_series(1, 20000) i;

CREATE INDEX ON items USING structmatch (embedding);
ANALYZE categories, items;
