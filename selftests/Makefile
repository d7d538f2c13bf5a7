# SPDX-License-Identifier: GPL-2.0
# The guest tests' helper programs, one from each of tools/*.c.

O ?= build
CFLAGS ?= -O2
LDFLAGS ?= -static

TOOLS := $(patsubst tools/%.c,$(O)/%,$(wildcard tools/*.c))

.PHONY: tools
tools: $(TOOLS)

$(O)/%: tools/%.c $(wildcard tools/*.h ../uapi/*.h)
	@mkdir -p $(O)
	$(CC) -Wall -Wextra -D_GNU_SOURCE -pthread $(CFLAGS) $(LDFLAGS) -o $@ $< -lm
