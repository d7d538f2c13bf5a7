# SPDX-License-Identifier: GPL-2.0
# libFuzzer with sanitizers: make [definitions|records] [SECONDS=900] [O=DIR]
# Needs clang and its runtime (Debian: clang, libclang-rt-dev).
# An input that fails is saved in $(O); give it to the program there to repeat it.

TARGETS := definitions records
SECONDS ?= 900
O ?= ../../build/fuzz
CLANG ?= clang

TOP := ../..
LANGUAGE := $(wildcard $(TOP)/module/lang/*.[ch])
FLAGS := -O1 -g -Wall -D_GNU_SOURCE -DTINY=0 -I$(TOP)/module -I$(TOP)/userspace \
	-I$(TOP)/userspace/lib/compat -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

.PHONY: all clean $(TARGETS)
.NOTPARALLEL:

all: $(TARGETS)

$(TARGETS): %: $(O)/%
	mkdir -p $(O)/$@.corpus
	$< -max_total_time=$(SECONDS) -max_len=8192 -timeout=10 -print_final_stats=1 \
		-artifact_prefix=$<- $(addprefix -dict=,$(wildcard $@.dict)) \
		$(O)/$@.corpus $(wildcard seeds/$@)

$(O)/%: %.c fuzz.h $(LANGUAGE)
	mkdir -p $(O)
	$(CLANG) $(FLAGS) -o $@ $(filter %.c,$^)

$(O)/records: $(addprefix $(TOP)/userspace/lib/,records.c util.c text.c)

records: $(O)/records.corpus/version-1

$(O)/records.corpus/version-1: ../host/records-v1.hex
	mkdir -p $(@D)
	sed '/^#/d' $< | tr -d ' \n' | tr a-f A-F | basenc --base16 -d >$@

clean:
	rm -rf $(O)
