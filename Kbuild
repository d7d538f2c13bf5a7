# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_PMETRICS := m
endif

# In a separate object tree, older kernels leave $(srctree) out of $(src).
pm-top := $(abspath $(if $(wildcard $(src)/module/compat.h),$(src),$(srctree)/$(src)))
pm-objects = $(patsubst $(pm-top)/%.c,%.o,$(sort $(wildcard $(pm-top)/module/$(1)/*.c)))

subdir-ccflags-y := -I$(pm-top)/module
include $(pm-top)/module/compat.mk

obj-$(CONFIG_PMETRICS) += pmetrics.o
pmetrics-y := module/main.o module/texts.o
pmetrics-y += $(foreach layer,features export core plan pmu lang,$(call pm-objects,$(layer)))

obj-$(CONFIG_PMETRICS_KUNIT_TEST) += module/tests/

pm-texts := $(sort $(wildcard $(pm-top)/module/catalog/*.metrics))
pm-texts += $(foreach pack,$(PACKS) $(subst ",,$(CONFIG_PMETRICS_PACKS)), \
		$(if $(filter /%,$(pack)),$(pack),$(pm-top)/$(pack)))

AFLAGS_module/texts.o := -DTEXTS='$(foreach path,$(pm-texts),embed "$(notdir $(path))", "$(path)";)'
$(obj)/module/texts.o: $(pm-texts)
