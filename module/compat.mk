# SPDX-License-Identifier: GPL-2.0
# What compat.h must be told, since the preprocessor cannot test for it.
pm-if-header-has = $(shell grep -qw $(2) $(srctree)/include/linux/$(1) && echo -D$(3))
subdir-ccflags-y += $(call pm-if-header-has,hrtimer.h,hrtimer_setup,PMET_HAVE_HRTIMER_SETUP)
subdir-ccflags-y += $(call pm-if-header-has,perf_event.h,perf_time_ctx,PMET_HAVE_PERF_TIME_CTX)
subdir-ccflags-y += $(call pm-if-header-has,perf_event.h,'__percpu.*pmu_disable_count',PMET_HAVE_PERCPU_DISABLE_COUNT)
