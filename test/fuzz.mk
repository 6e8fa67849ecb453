# libFuzzer targets.  test/fuzz/NAME.c is linked with the PostgreSQL-free code and starts from the
# seeds in test/fuzz/NAME/.  A finding is written to build/fuzz/.
#     make fuzz | fuzz-NAME [FUZZ_SECONDS=600]

FUZZ_SECONDS = 600
fuzz_sources = $(call files,src/kernels/*.c src/core/*.c)

.PHONY: fuzz
fuzz: $(patsubst test/fuzz/%.c,fuzz-%,$(call files,test/fuzz/*.c))

fuzz-%: build/fuzz/%.run
	@mkdir -p build/fuzz/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=build/fuzz/$*- build/fuzz/$* test/fuzz/$*

.PRECIOUS: build/fuzz/%.run
build/fuzz/%.run: test/fuzz/%.c $(fuzz_sources) $(call files,src/*/*.h)
	@test/harness/need clang-14 libclang-rt-14-dev
	@mkdir -p $(@D)
	clang-14 -g -O1 -ffp-contract=off -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-Isrc -Itest/unit -o $@ $(filter %.c,$^) -lm
