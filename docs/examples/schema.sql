-- The tables that the client examples use, with enough rows to be worth an index.
-- First: CREATE EXTENSION structmatch (or structmatch_pgvector).

CREATE TABLE categories (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE items (name text PRIMARY KEY, category_id int NOT NULL REFERENCES categories,
                    embedding vector(4));

INSERT INTO categories VALUES (1, 'tools'), (2, 'toys'), (3, 'books');
INSERT INTO items
SELECT 'item ' || i, 1 + i % 3, ARRAY[sin(i), sin(i * 1.7), sin(i * 2.3), sin(i * 3.9)]
FROM generate_series(1, 20000) i;

CREATE INDEX ON items USING structmatch (embedding);
ANALYZE categories, items;
