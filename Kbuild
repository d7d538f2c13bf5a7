# SPDX-License-Identifier: GPL-2.0
# In a separate object tree, older kernels leave $(srctree) out of $(src).
pm-top := $(abspath $(if $(wildcard $(src)/module/compat.h),$(src),$(srctree)/$(src)))
pm-objects = $(patsubst $(pm-top)/%.c,%.o,$(sort $(wildcard $(pm-top)/module/$(1)/*.c)))

subdir-ccflags-y := -I$(pm-top)/module
include $(pm-top)/module/compat.mk

# Out of tree, every feature is on unless PMETRICS_MINIMAL=1. Either way, one can be
# set by itself, as with CONFIG_PMETRICS_ALARMS=y.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_PMETRICS := m
pm-features := $(addprefix CONFIG_PMETRICS_,ALARMS HISTORY TRACING PANIC DEBUGFS API TASKS STAT WAKE_IDLE)
$(foreach option,$(pm-features),$(eval $(option) := $(if $(filter 1,$(PMETRICS_MINIMAL)),n,y)))
ifeq ($(CONFIG_PMETRICS_STAT)$(CONFIG_PMETRICS_TASKS),yn)
$(error CONFIG_PMETRICS_STAT needs CONFIG_PMETRICS_TASKS)
endif
subdir-ccflags-y += $(foreach option,$(pm-features),$(if $(filter y,$($(option))),-D$(option)))
endif

obj-$(CONFIG_PMETRICS) += pmetrics.o
pmetrics-y := module/main.o module/texts.o
pmetrics-y += $(foreach layer,export core plan pmu lang,$(call pm-objects,$(layer)))
pmetrics-$(CONFIG_PMETRICS_ALARMS) += module/features/alarm.o module/features/alarm_files.o
pmetrics-$(CONFIG_PMETRICS_HISTORY) += module/features/history.o
pmetrics-$(CONFIG_PMETRICS_TRACING) += module/features/trace.o
pmetrics-$(CONFIG_PMETRICS_PANIC) += module/features/panic.o
pmetrics-$(CONFIG_PMETRICS_DEBUGFS) += module/features/debugfs.o
pmetrics-$(CONFIG_PMETRICS_API) += module/features/api.o
pmetrics-$(CONFIG_PMETRICS_TASKS) += $(call pm-objects,features/tasks) module/features/probe.o
pmetrics-$(CONFIG_PMETRICS_STAT) += $(call pm-objects,features/stat)
pmetrics-$(CONFIG_PMETRICS_WAKE_IDLE) += module/features/wake_idle.o module/features/probe.o

# What runs at each sample, read or context switch is built for speed, and the rest for size.
# arm64 oopses if -Os leaves an ftrace site unaligned, and the sites take room too.
pm-hot := core/timer core/meter core/read lang/run export/records features/tasks/ledger
ccflags-remove-y += $(CC_FLAGS_FTRACE)
$(foreach object,$(filter-out $(pm-hot:%=module/%.o),$(pmetrics-y)),$(eval CFLAGS_$(object) += -Os))

obj-$(CONFIG_PMETRICS_KUNIT_TEST) += module/tests/

# 32-bit Arm kernels run on the cores that arm64 has.
pm-catalogs := common generic $(if $(CONFIG_X86),x86) $(if $(CONFIG_ARM)$(CONFIG_ARM64),arm64)
pm-texts := $(foreach dir,$(pm-catalogs),$(sort $(wildcard $(pm-top)/module/catalog/$(dir)/*.metrics)))
pm-packs := $(foreach pack,$(PACKS) $(subst ",,$(CONFIG_PMETRICS_PACKS)), \
		$(if $(filter /%,$(pack)),$(pack),$(pm-top)/$(pack)))

AFLAGS_module/texts.o := -DTEXTS=' \
	$(foreach path,$(pm-texts),embed "$(path:$(pm-top)/module/catalog/%=%)", "$(path)";) \
	$(foreach path,$(pm-packs),embed "$(notdir $(path))", "$(path)";)'
$(obj)/module/texts.o: $(pm-texts) $(pm-packs)
