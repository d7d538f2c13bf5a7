/* SPDX-License-Identifier: GPL-2.0 */
/* Counts and values, and how far a value can be trusted given its counts. */
#ifndef PM_CORE_VALUE_H
#define PM_CORE_VALUE_H

#include "lang/num.h"
#include "plan/plan.h"

#define PM_OK_COVERAGE	(PMETRICS_FULL_COVERAGE * 99 / 100)

/**
 * struct pm_quality - how well something was counted; all zeros is "not at all"
 * @coverage: the share of the window; if 0 there is no count
 * @reason: why not, if more is known than that it got no time
 * @disturbed: perf took it off the hardware while its set was on
 * @blurred: it was read too long after the window's start or end
 */
struct pm_quality {
	u16 coverage;
	u8 reason;
	u8 disturbed:1;
	u8 blurred:1;
};

#define PM_PERFECT	((struct pm_quality){ .coverage = PMETRICS_FULL_COVERAGE })

/* A cell's count, scaled to the whole window; or if a counter is not open, pm_failure(). */
struct pm_count {
	u64 value;
	struct pm_quality quality;
};

static inline u64 pm_failure(unsigned int box, int error)
{
	return (u64)box << 32 | (u32)error;
}

struct pm_value {
	struct pm_num num;
	u16 coverage;
	u8 state;
	u8 reason;
};

/* A whole is as good as its worst part. */
static inline void pm_quality_add(struct pm_quality *whole, struct pm_quality part)
{
	whole->coverage = min(whole->coverage, part.coverage);
	whole->reason = max(whole->reason, part.reason);
	whole->disturbed |= part.disturbed;
	whole->blurred |= part.blurred;
}

static inline bool pm_value_has_number(const struct pm_value *value)
{
	return value->state <= PMETRICS_STATE_ESTIMATED;
}

static inline void pm_value_set_missing(struct pm_value *value, enum pmetrics_reason reason)
{
	*value = (struct pm_value){ .state = PMETRICS_STATE_NO_DATA, .reason = reason };
}

/* @num is looked at only if @quality has some coverage. */
static inline void pm_value_set(struct pm_value *value, const struct pm_variant *variant,
				struct pm_quality quality, const struct pm_num *num)
{
	if (unlikely(!quality.coverage)) {
		if (!quality.reason)
			quality.reason = PMETRICS_REASON_NOT_SCHEDULED;
		pm_value_set_missing(value, variant->uncounted ? variant->uncounted : quality.reason);
		return;
	}
	if (unlikely(!pm_num_is_number(num))) {
		pm_value_set_missing(value, pm_num_is_nan(num) ? PMETRICS_REASON_UNDEFINED :
								 PMETRICS_REASON_OVERFLOW);
		return;
	}

	value->num = *num;
	value->coverage = quality.coverage;
	value->reason = PMETRICS_REASON_NONE;
	if (likely(quality.coverage >= PM_OK_COVERAGE))
		value->state = PMETRICS_STATE_OK;
	else if (variant->together && !quality.blurred &&
		 (!quality.disturbed || variant->program->nr_inputs == 1))
		value->state = PMETRICS_STATE_SCALED;
	else
		value->state = PMETRICS_STATE_ESTIMATED;
}

/* Rounded, and held at the limits of an s64. */
static inline s64 pm_value_millionths(const struct pm_value *value)
{
	const s64 million = 1000000, whole = value->num.lo;

	if (value->num.hi != whole >> 63 || whole >= S64_MAX / million ||
	    whole <= S64_MIN / million)
		return value->num.hi < 0 ? S64_MIN : S64_MAX;
	return whole * million + (((value->num.frac >> 32) * million + BIT_ULL(31)) >> 32);
}

static inline const char *pm_state_name(enum pmetrics_state state)
{
	static const char names[][sizeof("unavailable")] = {
		"ok", "scaled", "estimated", "idle", "unavailable", "no-data",
	};

	return names[state];
}

/* The number, or else the name of the state. */
static inline const char *pm_value_text(char buf[PM_NUM_TEXT_MAX], const struct pm_value *value)
{
	if (!pm_value_has_number(value))
		return pm_state_name(value->state);
	pm_num_format(buf, &value->num);
	return buf;
}

#endif
