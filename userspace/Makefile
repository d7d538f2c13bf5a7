# SPDX-License-Identifier: GPL-2.0
# The reader: make [O=DIR] [CC=...] [LDFLAGS=-static] [install DESTDIR=... PREFIX=...]

O ?= .
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
CFLAGS ?= -Os

# musl-gcc has no kernel headers; compat/ stands in for the one that uapi/ needs.
PM_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I../module -idirafter compat \
	-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wmissing-prototypes \
	-ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables

OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(sort $(wildcard *.c))) \
	$(patsubst ../module/%.c,$(O)/obj/%.o,$(sort $(wildcard ../module/lang/*.c)))
COMPILE = $(CC) $(PM_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) -Wl,--gc-sections $(LDFLAGS)

.PHONY: all install install-reader install-import clean FORCE

all: $(O)/pmetrics

$(O)/pmetrics: $(OBJECTS)
	$(LINK) -o $@ $^ $(LDLIBS)

$(O)/obj/%.o: %.c $(O)/obj/commands
	$(COMPILE) -MMD -MP -c -o $@ $<

$(O)/obj/lang/%.o: ../module/lang/%.c $(O)/obj/commands
	$(COMPILE) -MMD -MP -c -o $@ $<

# Rebuilds when the compiler or a flag changes. A bare "make install" keeps what was built.
$(O)/obj/commands: $(if $(filter install%,$(MAKECMDGOALS)),,FORCE)
	@mkdir -p $(O)/obj/lang
	@echo '$(subst ','\'',$(COMPILE) $(LINK))' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

install: install-reader

install-reader: $(O)/pmetrics
	install -D -m 755 $< '$(DESTDIR)$(BINDIR)/pmetrics'

clean:
	rm -rf $(O)/obj $(O)/pmetrics

-include $(OBJECTS:.o=.d)
