-- Run on the coordinator, with each shard's host in the psql variables host0, host1 and host2.
CREATE EXTENSION structmatch;
CREATE EXTENSION postgres_fdw;

-- postgres_fdw sends an expression to a shard only if its types belong to a listed extension.
-- Before PostgreSQL 17 an extension's array types do not, and every row would be fetched.
SELECT current_setting('server_version_num')::int < 170000 AS before_17 \gset
\if :before_17
ALTER EXTENSION structmatch ADD TYPE vector[];
\endif

CREATE TABLE items (id bigint NOT NULL, category_id int, embedding vector(384))
PARTITION BY HASH (id);

SELECT format($$CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L,
                    dbname 'postgres', extensions 'structmatch', async_capable 'true',
                    fetch_size '10', batch_size '1000')$$, shard, host),
       format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I OPTIONS (user %L)', shard, user),
       format($$CREATE FOREIGN TABLE %I PARTITION OF items FOR VALUES WITH (MODULUS 3, REMAINDER %s)
                    SERVER %I OPTIONS (table_name 'items')$$, 'items' || n, n, shard)
FROM (VALUES (0, :'host0'), (1, :'host1'), (2, :'host2')) hosts (n, host), concat('shard', n) shard
\gexec
