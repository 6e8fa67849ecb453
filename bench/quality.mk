# The evaluation of docs/evaluation.md, and the timings of docs/clients.md and docs/shards.md.
.PHONY: bench-packages bench-quality bench-drivers bench-shards

bench-packages:
	@test/harness/need wordnet-base dict-gcide
	@test/harness/python -m pip install --quiet --requirement bench/requirements.txt

# make bench-quality [PAPER=directory [MODELS='name...']]
bench-quality: | bench-packages
	@test/harness/with-server test/harness/python -m bench.quality $(if $(PAPER),--paper '$(PAPER)') \
		$(if $(MODELS),--models $(MODELS))

# These two write their figures into the docs.
bench-drivers: | test-packages bench-packages
	@PYTHONPATH=test/python test/harness/with-server test/harness/python -m bench.drivers

bench-shards: | bench-packages
	@test/harness/with-server -c shared_buffers=1GB -c jit=off docs/examples/shards/with-shards \
		test/harness/python -m bench.shards
