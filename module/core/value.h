/* SPDX-License-Identifier: GPL-2.0 */
/* Counts and values, and how far a value can be trusted given its counts. */
#ifndef PMET_CORE_VALUE_H
#define PMET_CORE_VALUE_H

#include "lang/num.h"
#include "plan/plan.h"

#define PMET_OK_COVERAGE	(PMETRICS_FULL_COVERAGE * 99 / 100)

/**
 * struct pmet_quality - how well something was counted; all zeros is "not at all"
 * @coverage: the share of the window; if 0 there is no count
 * @reason: why not, if more is known than that it got no time
 * @disturbed: perf took it off the hardware while its set was on
 * @blurred: it was read too long after the window's start or end, or is partly a guess
 * @guessed: its set was off while the CPU slept, and the count is what the idle CPU usually has
 */
struct pmet_quality {
	u16 coverage;
	u8 reason;
	u8 disturbed:1;
	u8 blurred:1;
	u8 guessed:1;
};

#define PMET_PERFECT	((struct pmet_quality){ .coverage = PMETRICS_FULL_COVERAGE })

/* A cell's count, scaled to the whole window; or if a counter is not open, pmet_failure(). */
struct pmet_count {
	u64 value;
	struct pmet_quality quality;
} __packed __aligned(4);	/* padding would be a quarter of the history */

static inline u64 pmet_failure(unsigned int box, int error)
{
	return (u64)box << 32 | (u32)error;
}

struct pmet_value {
	struct pmet_num num;
	u16 coverage;
	u8 state;
	u8 reason;
};

/* A whole is as good as its worst part. */
static inline void pmet_quality_add(struct pmet_quality *whole, struct pmet_quality part)
{
	whole->coverage = min(whole->coverage, part.coverage);
	whole->reason = max(whole->reason, part.reason);
	whole->disturbed |= part.disturbed;
	whole->blurred |= part.blurred;
}

static inline bool pmet_value_has_number(const struct pmet_value *value)
{
	return value->state <= PMETRICS_STATE_ESTIMATED;
}

static inline void pmet_value_set_missing(struct pmet_value *value, enum pmetrics_reason reason)
{
	*value = (struct pmet_value){ .state = PMETRICS_STATE_NO_DATA, .reason = reason };
}

/* @num is looked at only if @quality has some coverage. */
static inline void pmet_value_set(struct pmet_value *value, const struct pmet_variant *variant,
				  struct pmet_quality quality, const struct pmet_num *num)
{
	if (unlikely(!quality.coverage)) {
		if (!quality.reason)
			quality.reason = PMETRICS_REASON_NOT_SCHEDULED;
		pmet_value_set_missing(value,
				       variant->uncounted ? variant->uncounted : quality.reason);
		return;
	}
	if (unlikely(!pmet_num_is_number(num))) {
		pmet_value_set_missing(value, pmet_num_is_nan(num) ? PMETRICS_REASON_UNDEFINED :
								     PMETRICS_REASON_OVERFLOW);
		return;
	}

	value->num = *num;
	value->coverage = quality.coverage;
	value->reason = PMETRICS_REASON_NONE;
	if (likely(quality.coverage >= PMET_OK_COVERAGE))
		value->state = PMETRICS_STATE_OK;
	else if (variant->together && !quality.blurred &&
		 (!quality.disturbed || variant->program->nr_inputs == 1))
		value->state = PMETRICS_STATE_SCALED;
	else
		value->state = PMETRICS_STATE_ESTIMATED;
}

/* Rounded, and held at the limits of an s64. */
static inline s64 pmet_value_millionths(const struct pmet_value *value)
{
	const s64 million = 1000000, whole = value->num.lo;

	if (value->num.hi != whole >> 63 || whole >= S64_MAX / million ||
	    whole <= S64_MIN / million)
		return value->num.hi < 0 ? S64_MIN : S64_MAX;
	return whole * million + (((value->num.frac >> 32) * million + BIT_ULL(31)) >> 32);
}

static inline const char *pmet_state_name(enum pmetrics_state state)
{
	static const char names[][sizeof("unavailable")] = {
		"ok", "scaled", "estimated", "idle", "unavailable", "no-data",
	};

	return names[state];
}

/* The number, or else the name of the state. */
static inline const char *pmet_value_text(char buf[PMET_NUM_TEXT_MAX],
					  const struct pmet_value *value)
{
	if (!pmet_value_has_number(value))
		return pmet_state_name(value->state);
	pmet_num_format(buf, &value->num);
	return buf;
}

#endif
