.PHONY: demo-shards
demo-shards:
	@cd $(root) && test/harness/with-server docs/examples/shards/with-shards \
		psql --no-psqlrc --quiet --file=docs/examples/shards/example.sql
