// SPDX-License-Identifier: GPL-2.0
/* From readings of counters to a window's counts: differences, running time, scaling. */
#include "core/meter.h"

/* A total is scaled across a gap as long as this, like a count across one within a window. */
#define OWED_MAX_NS	(2ULL * NSEC_PER_SEC)

/* Over a longer sleep, a step back of a counter of 48 bits would pass for a count. */
#define PLAUSIBLE_MAX_NS	(60ULL * NSEC_PER_SEC)

static void advance_meter(struct pmet_meter *meter, u64 now)
{
	const struct pmet_progress *progress = &meter->reading;
	s64 running = progress->running_ns - meter->last.running_ns;
	s64 clock = progress->clock_ns - meter->last.clock_ns;
	u64 count = progress->count - meter->last.count;
	struct pmet_tally *tally = &meter->window;
	s64 span = now - meter->last_ns;

	if (unlikely(!meter->last.clock_ns || !progress->clock_ns))
		tally->fault = meter->counter->error || progress->clock_ns ?
			       PMETRICS_REASON_OPEN_FAILED : PMETRICS_REASON_NOT_SCHEDULED;
	else if (unlikely(!pmet_count_is_plausible(count, span, meter->rate_shift)))
		tally->fault = PMETRICS_REASON_IMPLAUSIBLE;
	tally->count += count;
	tally->open_ns += span;
	if (likely(running > 0))
		tally->running_ns += likely(running >= clock) ? span :
				     pmet_mul_div(span, running, clock);
}

static __always_inline void apply_reading(struct pmet_meter *meter, enum pmet_meter_action action,
					  u64 now)
{
	if (likely(meter->open && action != PMET_METERS_BEGIN))
		advance_meter(meter, now);
	else if (!meter->open && action != PMET_METERS_OPEN)
		return;
	meter->last = meter->reading;
	meter->last_ns = now;
	meter->settled = false;
	meter->open = action != PMET_METERS_CLOSE;
}

/* Brings meters up to one moment, which it returns. The last was read by @done_ns. */
u64 pmet_meters_read(struct pmet_meter *meters, unsigned int n, enum pmet_meter_action action,
		     u64 *done_ns)
{
	u64 now = pmet_meters_fetch(meters, n, action == PMET_METERS_OPEN, done_ns);
	unsigned int i;

	for (i = 0; i < n; i++)
		apply_reading(&meters[i], action, now);
	return now;
}

/*
 * After PMET_METERS_BEGIN. A counter that two plans share goes on from the reading
 * that ended the old one's last window, so that nothing falls between them.
 */
void pmet_meters_inherit(struct pmet_meter *meters, unsigned int n, u64 late_ns, bool mid_period)
{
	const struct pmet_meter *old;
	struct pmet_meter *meter;

	for (meter = meters; meter < meters + n; meter++) {
		old = meter->predecessor;
		meter->late_ns = late_ns;
		if (!old) {
			meter->period.fault = mid_period ? PMETRICS_REASON_STARTING : 0;
			continue;
		}
		meter->period = old->period;
		meter->owed_ns = old->owed_ns;
		if (meter->open && old->open && old->last_ns) {
			meter->last = old->last;
			meter->last_ns = old->last_ns;
			meter->late_ns = old->late_ns;
		}
	}
}

static struct pmet_count scale_tally(const struct pmet_meter *meter, const struct pmet_tally *tally,
				     u64 length_ns)
{
	struct pmet_count count = { .quality.reason = tally->fault };
	u64 coverage;

	if (tally->fault == PMETRICS_REASON_OPEN_FAILED)
		count.value = pmet_failure(meter->box, READ_ONCE(meter->counter->error));
	if (tally->fault || !length_ns || pmet_is_sliver(tally->running_ns, length_ns))
		return count;

	coverage = pmet_mul_div(tally->running_ns, PMETRICS_FULL_COVERAGE, length_ns);
	if (coverage)
		count.value = pmet_mul_div(tally->count, length_ns, tally->running_ns);
	count.quality.coverage = min_t(u64, coverage, PMETRICS_FULL_COVERAGE);
	count.quality.disturbed = tally->running_ns < tally->open_ns - tally->open_ns / 128;
	count.quality.blurred = tally->guessed;
	return count;
}

/*
 * Before the harvest of a window that is not a whole period. If it ends one, of
 * @period_ns, this fills in @counts for all of that; else they are NULL.
 */
void pmet_meters_carry(struct pmet_meter *meters, unsigned int n, u64 period_ns,
		       struct pmet_count *counts)
{
	struct pmet_meter *meter;
	struct pmet_count count;

	for (meter = meters; meter < meters + n; meter++) {
		meter->period.count += meter->window.count;
		meter->period.running_ns += meter->window.running_ns;
		meter->period.open_ns += meter->window.open_ns;
		meter->period.fault = max(meter->period.fault, meter->window.fault);
		meter->period.guessed |= meter->window.guessed;
		if (!counts)
			continue;
		count = scale_tally(meter, &meter->period, period_ns);
		pmet_meter_store(meter, count.value, count.quality, counts);
		meter->period = (struct pmet_tally){};
	}
}

/* The count of a window that was not covered to the nanosecond, and its part of the total. */
static noinline struct pmet_count harvest_uneven(struct pmet_meter *meter, u64 length_ns,
						 u64 blur_ns)
{
	const struct pmet_tally *tally = &meter->window;
	struct pmet_count count = scale_tally(meter, tally, length_ns);
	struct pmet_quality *quality = &count.quality;
	u64 gain = count.value;

	meter->usual = (struct pmet_tally){ tally->count, tally->running_ns, length_ns, tally->fault };
	if (!quality->coverage) {
		meter->owed_ns = tally->fault ? 0 : meter->owed_ns + length_ns;
		return count;
	}

	/* It lost nothing, and was only read a moment after the window's end. */
	if (meter->steady && tally->running_ns == tally->open_ns)
		gain = tally->count;
	if (meter->owed_ns <= OWED_MAX_NS)
		gain += pmet_mul_div(count.value, meter->owed_ns, length_ns);
	meter->owed_ns = 0;
	if (meter->total)
		pmet_subtotal_add(meter->total, gain);

	/* It covers the window only as far as it was read on time. */
	if (blur_ns > length_ns / PMET_SHARP && quality->coverage >= PMET_OK_COVERAGE) {
		u64 blur = pmet_mul_div(blur_ns, PMETRICS_FULL_COVERAGE, length_ns);

		quality->coverage -= min_t(u64, quality->coverage - 1, blur);
		quality->blurred = quality->coverage < PMET_OK_COVERAGE;
	}
	return count;
}

/*
 * Ends the window, within @late_ns of which the meters were read: adds to totals,
 * fills in @counts, and starts from zero.
 */
void pmet_meters_harvest(struct pmet_meter *meters, unsigned int n, u64 length_ns, u64 late_ns,
			 struct pmet_count *counts)
{
	struct pmet_meter *meter;
	struct pmet_count count;

	for (meter = meters; meter < meters + n; meter++) {
		if (likely(meter->window.running_ns == length_ns &&
			   meter->late_ns + late_ns < length_ns / PMET_SHARP &&
			   !(meter->window.fault | meter->owed_ns))) {
			if (meter->total)
				pmet_subtotal_add(meter->total, meter->window.count);
			count = (struct pmet_count){ meter->window.count, PMET_PERFECT };
		} else {
			count = harvest_uneven(meter, length_ns, meter->late_ns + late_ns);
		}
		pmet_meter_store(meter, count.value, count.quality, counts);
		meter->window = (struct pmet_tally){};
		meter->late_ns = late_ns;
	}
}

static struct pmet_tally part_of_tally(const struct pmet_tally *tally, u64 part, u64 whole)
{
	return (struct pmet_tally){
		.count = pmet_mul_div(tally->count, part, whole),
		.running_ns = pmet_mul_div(tally->running_ns, part, whole),
		.open_ns = pmet_mul_div(tally->open_ns, part, whole),
		.fault = tally->fault,
	};
}

static bool knows_usual_rate(const struct pmet_meter *meter)
{
	return !meter->usual.fault && !pmet_is_sliver(meter->usual.running_ns, meter->usual.open_ns);
}

/* A fault would last for all of the sleep, and so would the lack of a rate to go by. */
bool pmet_meters_can_sleep(const struct pmet_meter *meters, unsigned int n, bool rotating)
{
	const struct pmet_meter *meter;

	for (meter = meters; meter < meters + n; meter++)
		if (!READ_ONCE(meter->counter->error) &&
		    (meter->window.fault || (rotating && !meter->steady && !knows_usual_rate(meter))))
			return false;
	return true;
}

/*
 * Harvests a sleep of @length_ns, which ended @rest_ns before the meters were read. The window
 * under way keeps its share. Both are estimates if it is @in_doubt when the counts came about.
 * A total gets nothing for a set that was off, now or later.
 */
void pmet_meters_end_sleep(struct pmet_meter *meters, unsigned int n, u64 length_ns, u64 rest_ns,
			   bool in_doubt, struct pmet_count *counts)
{
	struct pmet_tally rest, usual;
	struct pmet_meter *meter;
	struct pmet_count guess;

	for (meter = meters; meter < meters + n; meter++) {
		if (!pmet_count_is_plausible(meter->window.count, PLAUSIBLE_MAX_NS, meter->rate_shift))
			meter->window.fault = PMETRICS_REASON_IMPLAUSIBLE;
		rest = part_of_tally(&meter->window, rest_ns, length_ns + rest_ns);
		usual = meter->usual;
		meter->window.count -= rest.count;
		meter->window.running_ns -= rest.running_ns;
		meter->window.open_ns -= rest.open_ns;
		meter->owed_ns = 0;
		if (meter->open) {
			pmet_meters_harvest(meter, 1, length_ns, in_doubt ? length_ns / 4 : 0, counts);
		} else {
			guess = (struct pmet_count){ .quality.guessed = knows_usual_rate(meter) };
			if (guess.quality.guessed)
				guess.value = pmet_mul_div(usual.count, length_ns, usual.running_ns);
			pmet_meter_store(meter, guess.value, guess.quality, counts);
		}
		meter->window = rest;
		meter->usual = usual;
	}
}

/*
 * The CPU has slept through the first @rest_ns of its window, and is about to work. Scaled up
 * as they are, the set that was on would miss that work, and the others would have it all
 * window. So each is given the turns that it would have had on the idle CPU.
 */
void pmet_meters_resume_turns(struct pmet_meter *meters, unsigned int n, u64 rest_ns)
{
	struct pmet_meter *meter;

	for (meter = meters; meter < meters + n; meter++) {
		if (meter->steady || meter->window.fault || !knows_usual_rate(meter))
			continue;
		meter->window = part_of_tally(&meter->usual, rest_ns, meter->usual.open_ns);
		meter->window.open_ns = meter->window.running_ns;
		meter->window.guessed = rest_ns > meter->usual.open_ns / 64;
	}
}

void pmet_meter_sample_unevenly(struct pmet_meter *meter, u64 now, u64 length_ns, u64 late_ns,
				struct pmet_count *counts)
{
	apply_reading(meter, PMET_METERS_READ, now);
	pmet_meters_harvest(meter, 1, length_ns, late_ns, counts);
	meter->settled = meter->open && meter->last.clock_ns && !meter->owed_ns &&
			 (!meter->total || meter->total->counted);
}
