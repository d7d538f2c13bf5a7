// SPDX-License-Identifier: GPL-2.0
/* From readings of counters to a window's counts: differences, running time, scaling. */
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "core/meter.h"

/* A batch that took longer was held up, by firmware or a host, and has the wrong time. */
#define BATCH_NS	(200 * NSEC_PER_USEC)
#define BATCH_TRIES	3

/* Readings that are late by less than this part of a window are as good as on time. */
#define SHARP		256

/* Some counters, such as RAPL's, move only once a millisecond. */
#define UPDATE_LAG_NS	(2 * NSEC_PER_MSEC)

static void advance(struct pm_meter *meter, const struct pm_progress *progress, u64 now)
{
	s64 running = progress->running_ns - meter->last.running_ns;
	s64 waiting = progress->waiting_ns - meter->last.waiting_ns;
	u64 count = progress->count - meter->last.count;
	s64 span = now - meter->last_ns;

	/* Drivers mask differences, so a step backwards looks like a leap too. */
	if (unlikely(count >> meter->rate_shift > span + UPDATE_LAG_NS))
		meter->fault = PMETRICS_REASON_IMPLAUSIBLE;
	meter->count += count;
	meter->open_ns += span;
	if (likely(running > 0))
		meter->running_ns += likely(waiting <= 0) ? span :
				     pm_mul_div(span, running, running + waiting);
}

/*
 * Brings at most PM_METER_BATCH meters up to one moment, the start of the span
 * that it returns. Call it on their CPU, with interrupts off.
 */
struct pm_span pm_meters_read(struct pm_meter *meters, unsigned int n, enum pm_meter_action action)
{
	struct pm_progress progress[PM_METER_BATCH] __uninitialized;
	unsigned int i, tries = BATCH_TRIES;
	u64 now, after = local_clock(), took = 0, took_before;
	struct pm_meter *meter;

	do {
		now = after;
		for (i = 0, meter = meters; i < n; i++, meter++) {
			if (!meter->open && (action != PM_METERS_OPEN || !meter->counter->enabled))
				continue;
			if (!pm_counter_read(meter->counter, now, &progress[i])) {
				progress[i] = meter->last;
				meter->fault = PMETRICS_REASON_NOT_SCHEDULED;
			}
		}
		after = local_clock();
		took_before = took;
		took = after - now;
		/* Counters that are always this slow gain nothing from another try. */
	} while (unlikely(took > BATCH_NS) && abs((s64)(took - took_before)) > took / 8 && --tries);

	for (i = 0, meter = meters; i < n; i++, meter++) {
		if (meter->open)
			advance(meter, &progress[i], now);
		else if (action != PM_METERS_OPEN || !meter->counter->enabled)
			continue;
		meter->last = progress[i];
		meter->last_ns = now;
		meter->open = action != PM_METERS_CLOSE;
	}
	return (struct pm_span){ now, after };
}

struct visit {
	struct pm_meter *meters;
	unsigned int n;
	enum pm_meter_action action;
	u64 first_ns;
};

static void visit_batch(void *data)
{
	struct visit *visit = data;
	struct pm_span span = pm_meters_read(visit->meters, visit->n, visit->action);
	unsigned int i;

	visit->first_ns = visit->first_ns ?: span.from_ns;
	for (i = 0; visit->action == PM_METERS_OPEN && i < visit->n; i++)
		visit->meters[i].late_ns = span.to_ns - visit->first_ns;
}

/* The same for any number, from a task on any CPU. Returns the first batch's time. */
u64 pm_meters_visit(unsigned int cpu, struct pm_meter *meters, unsigned int n,
		    enum pm_meter_action action)
{
	struct visit visit = { .action = action };
	unsigned int done = 0;

	do {
		visit.meters = meters + done;
		visit.n = min_t(unsigned int, n - done, PM_METER_BATCH);
		smp_call_function_single(cpu, visit_batch, &visit, true);
		done += visit.n;
	} while (done < n);
	return visit.first_ns;
}

static struct pm_count scale(const struct pm_meter *meter, u64 length_ns)
{
	u64 coverage;

	if (!meter->counter->event)
		return (struct pm_count){ .quality.reason = PMETRICS_REASON_OPEN_FAILED };
	if (meter->fault || !meter->running_ns || !length_ns)
		return (struct pm_count){ .quality.reason = meter->fault };

	coverage = pm_mul_div(meter->running_ns, PMETRICS_FULL_COVERAGE, length_ns);
	return (struct pm_count){
		.value = coverage ? pm_mul_div(meter->count, length_ns, meter->running_ns) : 0,
		.quality.coverage = min_t(u64, coverage, PMETRICS_FULL_COVERAGE),
		.quality.disturbed = meter->running_ns < meter->open_ns - meter->open_ns / 128,
	};
}

/* A count that seems to cover the window does so only as far as it was read on time. */
static void allow_for_blur(struct pm_quality *quality, u64 blur_ns, u64 length_ns)
{
	if (quality->coverage < PM_OK_COVERAGE)
		return;
	quality->coverage -= min_t(u64, pm_mul_div(blur_ns, PMETRICS_FULL_COVERAGE, length_ns),
				   quality->coverage - 1);
	quality->blurred = quality->coverage < PM_OK_COVERAGE;
}

/*
 * Ends the window, within @late_ns of which the meters were read: adds to totals,
 * fills in @counts unless NULL, and starts from zero.
 */
void pm_meters_harvest(struct pm_meter *meters, unsigned int n, u64 length_ns, u64 late_ns,
		       struct pm_count *counts)
{
	struct pm_meter *meter;
	struct pm_count count;
	u64 gain;

	for (meter = meters; meter < meters + n; meter++) {
		if (likely(meter->running_ns == length_ns && length_ns && !meter->fault)) {
			count = (struct pm_count){ meter->count, PM_PERFECT };
			gain = count.value;
		} else {
			count = scale(meter, length_ns);
			gain = count.value;
			/* It lost nothing, and was only read a moment after the window's end. */
			if (gain && meter->steady && meter->running_ns == meter->open_ns)
				gain = meter->count;
		}

		if (unlikely(meter->late_ns + late_ns > length_ns / SHARP))
			allow_for_blur(&count.quality, meter->late_ns + late_ns, length_ns);
		meter->late_ns = late_ns;

		if (meter->total && count.quality.coverage)
			pm_subtotal_add(meter->total, gain);
		if (counts && meter->first_box) {
			counts[meter->cell] = count;
		} else if (counts) {
			counts[meter->cell].value += count.value;
			pm_quality_add(&counts[meter->cell].quality, count.quality);
		}

		meter->count = 0;
		meter->running_ns = 0;
		meter->open_ns = 0;
		meter->fault = 0;
	}
}
