# Read after the Makefile.  Lets the system's compiler stand in for the newer one that built
# conda-forge's PostgreSQL.
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
override CPPFLAGS += -idirafter test/harness/include
