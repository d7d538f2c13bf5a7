# SPDX-License-Identifier: GPL-2.0
# The guest tests' helper programs, and their installation for a real board:
#   make install INSTALL_PATH=DIR [CROSS_COMPILE=...]

O ?= build
INSTALL_PATH ?= $(O)/install
ifeq ($(origin CC),default)
CC = $(CROSS_COMPILE)gcc
endif
CFLAGS ?= -O2
LDFLAGS ?= -static

TOOLS := $(patsubst tools/%.c,$(O)/%,$(wildcard tools/*.c))

.PHONY: tools install
tools: $(TOOLS)

install: tools
	mkdir -p '$(INSTALL_PATH)/bin' '$(INSTALL_PATH)/simpmu'
	cp -R lib.sh run_kselftest.sh guest '$(INSTALL_PATH)'
	cp simpmu/*.sh '$(INSTALL_PATH)/simpmu'
	$(if $(TOOLS),cp $(TOOLS) '$(INSTALL_PATH)/bin')

$(O)/%: tools/%.c $(wildcard tools/*.h ../uapi/*.h)
	@mkdir -p $(O)
	$(CC) -Wall -Wextra -D_GNU_SOURCE -pthread $(CFLAGS) $(LDFLAGS) -o $@ $< -lm
