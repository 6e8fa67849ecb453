-- Run on every shard.
CREATE EXTENSION structmatch;
CREATE TABLE items (id bigint NOT NULL, category_id int, embedding vector(384));
CREATE INDEX ON items USING structmatch (embedding);
