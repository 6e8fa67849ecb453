MODULE_big = structmatch
EXTVERSION = 0.1.0

# PGXS sets srcdir too late for the wildcards below.
root := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
files = $(sort $(patsubst $(root)/%,%,$(wildcard $(addprefix $(root)/,$(1)))))

EXTENSION = $(basename $(call files,*.control))
DATA_built = $(EXTENSION:%=sql/%--$(EXTVERSION).sql)
OBJS = $(patsubst %.c,%.o,$(call files,src/*.c src/*/*.c))

REGRESS = $(basename $(notdir $(call files,expected/*.out)))
REGRESS_OPTS = --inputdir=$(root) --load-extension=structmatch
ISOLATION = $(basename $(notdir $(call files,test/specs/*.spec)))
ISOLATION_OPTS = --inputdir=$(root)/test --load-extension=structmatch

# Contraction into FMA would make results depend on the CPU.
PG_CFLAGS = -ffp-contract=off -fno-math-errno -ftree-vectorize -fvisibility=hidden
PG_CPPFLAGS = -I$(root)/src

# JIT cannot inline through the kernel table, so bitcode would only add a need for clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)

ifneq ($(wildcard $(PGXS)),)
include $(PGXS)
else
all install installcheck:
	$(error no PGXS from "$(PG_CONFIG)": install PostgreSQL's server headers, or set PG_CONFIG)
endif

$(OBJS): $(call files,src/*/*.h) | directories

.PHONY: directories
directories:
	@mkdir -p sql $(sort $(dir $(OBJS)))

# Both flavours share every fragment but the type's.
shared_sql = $(foreach topic,score method index,$(call files,sql/install/$(topic).sql))

sql/structmatch--$(EXTVERSION).sql: $(call files,sql/install/guard.sql sql/install/type_*.sql) $(shared_sql) \
	sql/install/index_standalone.sql
sql/structmatch_pgvector--$(EXTVERSION).sql: $(call files,sql/install/guard_pgvector.sql) $(shared_sql)

$(DATA_built): | directories
	printf '%s\n' '\echo Use "CREATE EXTENSION $(firstword $(subst --, ,$(@F)))" to load this file. \quit' | cat - $^ >$@

include $(wildcard $(root)/test/*.mk $(root)/bench/*.mk $(root)/docs/*/*.mk)
