# The evaluation of docs/evaluation.md.
.PHONY: bench-packages bench-quality

bench-packages:
	@test/harness/need wordnet-base dict-gcide
	@test/harness/python -m pip install --quiet --requirement bench/requirements.txt

# make bench-quality [PAPER=directory]
bench-quality: | bench-packages
	@test/harness/with-server test/harness/python -m bench.quality $(if $(PAPER),--paper '$(PAPER)')
