.PHONY: demo
demo:
	@cd $(root) && test/harness/with-server psql --no-psqlrc --file=docs/demo/demo.sql
