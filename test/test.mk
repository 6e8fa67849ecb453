# Tests and checks.  None of them touches an installed PostgreSQL or its clusters.

harness = test/harness
VERSIONS = 15 16 17 18

.PHONY: test test-packages test-unit test-server test-sql test-python test-versions lint coverage

test: test-unit test-server
test-server: test-sql test-python

test-packages:
	@$(harness)/need $$(grep -v '^#' test/packages.txt)

test-unit: | test-packages
	@$(MAKE) -s -j$$(nproc) -f test/unit/unit.mk

test-sql: | test-packages
	@$(harness)/regress

test-python: | test-packages
	@$(harness)/pytest

test-versions: test-unit
	@set -e; for version in $(VERSIONS); do \
		config=$$($(harness)/postgres $$version); \
		$$config --version; \
		$(MAKE) -s test-server PG_CONFIG=$$config; \
	done

lint: | test-packages
	@test/lint

coverage: | test-packages
	@test/coverage

DISTDIR = .
dist_name = structmatch-$(shell sed -n "s/^default_version = '\(.*\)'/\1/p" structmatch.control)

.PHONY: dist
dist:
	git archive --prefix=$(dist_name)/ --output=$(DISTDIR)/$(dist_name).tar.gz HEAD
