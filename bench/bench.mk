# make bench [SIZE=quick|full] [SUITES='scan index'] [SETS=minilm] [KEEP=1] [ARGS=--help]
.PHONY: bench bench-docs

bench:
	@$(root)/bench/run --size $(or $(SIZE),quick) --suites $(SUITES) --sets $(SETS) $(if $(KEEP),--keep) $(ARGS)

# Puts the last full-size results in docs/benchmarks.md.
bench-docs:
	@cd $(root) && test/harness/python -m bench --size $(or $(SIZE),full) --publish
