/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between kernels, from 6.1 on. Stable kernels carry backports, so
 * each test is for a feature and none is for a version.
 */
#ifndef PMET_COMPAT_H
#define PMET_COMPAT_H

#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/kobject.h>
#include <linux/perf_event.h>
#include <linux/sysfs.h>

#ifndef PMET_HAVE_HRTIMER_SETUP	/* from compat.mk */
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* @type, made const unless the callback @member of @ops has the type @old. */
#define PMET_CONST_UNLESS(type, ops, member, old)				\
	typeof(*__builtin_choose_expr(__same_type(((const struct ops *)NULL)->member, old), \
				      (type *)NULL, (const type *)NULL))

#define pmet_bin_attribute							\
	PMET_CONST_UNLESS(struct bin_attribute, bin_attribute, read,		\
			  ssize_t (*)(struct file *, struct kobject *,		\
				      struct bin_attribute *, char *, loff_t, size_t))

#define pmet_owned_kobject							\
	PMET_CONST_UNLESS(struct kobject, kobj_type, get_ownership,		\
			  void (*)(struct kobject *, kuid_t *, kgid_t *))

#define pmet_uevent_kobject							\
	PMET_CONST_UNLESS(struct kobject, kset_uevent_ops, name,		\
			  const char *(*)(struct kobject *))

#define pmet_bus_type typeof(*((struct device *)NULL)->bus)

/* The clock of a CPU's event, when local_clock() is @now. Interrupts are off on that CPU. */
static inline u64 pmet_event_clock(const struct perf_event *event, u64 now)
{
#ifdef PMET_HAVE_PERF_TIME_CTX	/* from compat.mk */
	now += READ_ONCE(event->ctx->time.offset);
	return event->attr.exclude_guest ? now - READ_ONCE(event->ctx->timeguest.time) : now;
#else
	return now + READ_ONCE(event->ctx->timeoffset);
#endif
}

/*
 * Older kernels free a PMU's pmu_disable_count before they announce its leaving,
 * and an event cannot be released without that. There it has to be left open.
 */
#ifdef PMET_HAVE_PERCPU_DISABLE_COUNT	/* from compat.mk */
#define PMET_CAN_RELEASE_WHILE_PMU_LEAVES	false
#else
#define PMET_CAN_RELEASE_WHILE_PMU_LEAVES	true
#endif

/* Where @attr keeps configN, or NULL if this kernel has no such word. */
static inline __u64 *pmet_attr_config(struct perf_event_attr *attr, unsigned int n)
{
	switch (n) {
	case 0:
		return &attr->config;
	case 1:
		return &attr->config1;
	case 2:
		return &attr->config2;
#ifdef PERF_ATTR_SIZE_VER8
	case 3:
		return &attr->config3;
#endif
#ifdef PERF_ATTR_SIZE_VER9
	case 4:
		return &attr->config4;
#endif
	}
	return NULL;
}

#endif
