# SPDX-License-Identifier: GPL-2.0
# Kbuild describes the module; this file holds the commands around it.

KERNEL_SRC ?= /lib/modules/$(shell uname -r)/build
KDIR ?= $(KERNEL_SRC)

HARNESS := selftests/vm/harness
GUEST := $(if $(MACHINE),--machine='$(MACHINE)') $(if $(KERNEL),--kernel='$(KERNEL)')

# CMD reaches the guest as typed: neither make nor the host's shell expands it.
unexport CMD
run: export GUEST_COMMAND := $(value CMD)

.PHONY: modules modules_install clean run shell test test-all lint bench soak

modules modules_install clean:
	@test -e '$(KDIR)/Makefile' || { \
		echo "No kernel headers in $(KDIR): set KDIR, or try 'make run'." >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' $@

run:
	@$(HARNESS) run $(GUEST) $(if $(TIMEOUT),--timeout=$(TIMEOUT)) \
		--command="$$GUEST_COMMAND" $(FILES)

shell:
	@$(HARNESS) shell $(GUEST) $(FILES)

test:
	@set -f; $(HARNESS) test $(GUEST) $(T)

test-all:
	@set -f; $(HARNESS) test --all $(GUEST) $(T)

lint:
	@$(HARNESS) lint $(FILES)

bench:
	@$(HARNESS) python selftests/bench/run.py $(ARGS)

soak:
	@SOAK_SECONDS=$(or $(SOAK_SECONDS),1200) $(HARNESS) test --kernel=debug torture
