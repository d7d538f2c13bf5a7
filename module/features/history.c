// SPDX-License-Identifier: GPL-2.0
/*
 * The files "history", "frozen" and "frozen_by". After the names come the places of the rings
 * that are being filled, each of which is empty or holds a window, and then the
 * windows from before the last change, for as long as the rings lack some.
 */
#include <linux/moduleparam.h>

#include "core/sleep.h"
#include "export/records.h"
#include "features/features.h"
#include "features/history.h"

#define DEFAULT_HISTORY	60
#define HISTORY_MAX	100000

static unsigned int history = DEFAULT_HISTORY;
module_param(history, uint, 0444);
MODULE_PARM_DESC(history, "Windows to keep (default: 60)");

/* The @i-th part of the file. The first is the current view's, and its places go round. */
static struct pmet_past part_of_history(const struct pmet_context *context, unsigned int i)
{
	struct pmet_view *now = context->now;

	return i ? context->past[i - 1] :
		   (struct pmet_past){ now, now->first_window, now->sampling ? now->history : 0 };
}

/* The window in a place, or 0. Each keeps its place for as long as it is shown. */
static u64 window_at(const struct pmet_past *part, unsigned int place, u64 top)
{
	u64 window = part->first_window + place;

	if (window > top)
		return 0;
	return window + div_u64(top - window, part->nr_windows) * part->nr_windows;
}

static void write_windows(struct pmet_records *w, const struct pmet_past *part, u64 top)
{
	const struct pmet_plan *plan = part->view->plan;
	unsigned int i, to, row;
	struct pmet_reading reading;
	struct pmet_query query;
	u64 window;

	if (!pmet_records_section(w, (u64)part->nr_windows * plan->nr_rows, &i, &to))
		return;
	for (; i < to; i++) {
		row = i % plan->nr_rows;
		window = window_at(part, i / plan->nr_rows, top);
		if (!window) {
			pmet_records_emit(w, &(struct pmetrics_record){ PMETRICS_RECORD_EMPTY });
			continue;
		}
		query = pmet_row_query(plan, &plan->rows[row], w->frame);
		pmet_read_window(part->view, &query, window, &reading);
		pmet_records_value(w, &query, &reading);
		pmet_resched();
	}
}

/* Each plan's metrics and named scopes have ids of their own. */
static void pass_ids(struct pmet_records *w, const struct pmet_plan *plan)
{
	const unsigned int *first = plan->machine.topology.first;

	w->first_metric += plan->nr_measured;
	w->first_scope += first[PMET_LEVELS] - first[PMETRICS_SCOPE_NAMED];
}

static void write_history(struct pmet_records *w)
{
	const struct pmet_context *context = w->context;
	u64 top = pmet_history_top(context), nr_records = 1;
	unsigned int i, nr_parts = 1;
	struct pmet_past part;

	pmet_wake_sleepers(context->now, cpu_possible_mask);
	if (pmet_context_shows_past(context, top))
		nr_parts += context->nr_past;
	w->number = pmet_context_number(context, top);
	for (i = 0; i < nr_parts; i++) {
		part = part_of_history(context, i);
		nr_records += part.view->plan->nr_name_records +
			      (u64)part.nr_windows * part.view->plan->nr_rows;
	}
	pmet_records_header(w, pmet_records_now(w), nr_records);

	for (i = 0; i < nr_parts; i++) {
		part = part_of_history(context, i);
		pmet_records_names(w, part.view->plan);
		pass_ids(w, part.view->plan);
	}
	w->first_metric = 0;
	w->first_scope = 0;
	for (i = 0; i < nr_parts; i++) {
		part = part_of_history(context, i);
		write_windows(w, &part,
			      i ? min(top, part.first_window + part.nr_windows - 1) : top);
		pass_ids(w, part.view->plan);
	}
}

/* A leaf, taken in timers. It covers these, and writes to pmet_frozen. */
static DEFINE_RAW_SPINLOCK(freeze_lock);
static char frozen_by[PMET_NAME_MAX + 1 + PMET_CAUSE_MAX];
static bool frozen_by_root_only;
static u64 raised_at;	/* the window of that alarm, or 0 */

/* Has the history stop at @last, unless it has stopped, or that would cut its alarm off. */
static void stop_no_later(const struct pmet_context *context, u64 last)
{
	u64 planned = atomic64_read(&pmet_frozen);

	lockdep_assert_held(&freeze_lock);
	last = max(last, raised_at);
	if (!planned || (last < planned && !pmet_history_frozen(context)))
		atomic64_set(&pmet_frozen, last);
}

/* The rings may keep fewer windows than were asked for, and the alarm's must be among them. */
static void keep_raising_window(void)
{
	const struct pmet_context *context;

	rcu_read_lock();
	context = rcu_dereference(pmet_published);
	if (context && raised_at && context->now->history)
		stop_no_later(context, max(raised_at + context->now->history - 1,
					   pmet_generation(context)));
	rcu_read_unlock();
}

/* @alarm was raised in @window. The first to be so since the history was let go counts. */
void pmet_history_freeze(const struct pmet_def *alarm, u64 window, const char *cause,
			 bool root_only)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&freeze_lock, flags);
	if (!atomic64_read(&pmet_frozen)) {
		scnprintf(frozen_by, sizeof(frozen_by), "%s %s", alarm->name, cause);
		frozen_by_root_only = root_only;
		raised_at = window;
		atomic64_set(&pmet_frozen, window + alarm->freeze_after);
		if (alarm->freeze_after)
			keep_raising_window();
	}
	raw_spin_unlock_irqrestore(&freeze_lock, flags);
}

static void follow_plan(const struct pmet_plan *plan, const struct pmet_plan *kept)
{
	raw_spin_lock_irq(&freeze_lock);
	keep_raising_window();
	raw_spin_unlock_irq(&freeze_lock);
}

static ssize_t frozen_show(const struct pmet_context *context, const struct pmet_dir *dir,
			   const struct pmet_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", pmet_history_frozen(context));
}

static ssize_t frozen_by_show(const struct pmet_context *context, const struct pmet_dir *dir,
			      const struct pmet_attr *attr, char *buf)
{
	bool root_only;
	ssize_t len;

	raw_spin_lock_irq(&freeze_lock);
	len = sysfs_emit(buf, "%s\n", frozen_by);
	root_only = frozen_by_root_only;
	raw_spin_unlock_irq(&freeze_lock);
	return pmet_may_see(root_only) ? len : -EACCES;
}

/* A hand does not wait for the windows that an alarm would still keep. */
static int freeze_by_hand(struct pmet_error *err)
{
	struct pmet_context *context = pmet_context_get();
	u64 now = context ? pmet_generation(context) : 0;

	raw_spin_lock_irq(&freeze_lock);
	if (now)
		stop_no_later(context, now);
	raw_spin_unlock_irq(&freeze_lock);
	pmet_context_put(context);
	return now ? 0 : pmet_fail(err, -EAGAIN, "no window has finished, so there is nothing to keep");
}

static int set_frozen(const char *text, struct pmet_error *err)
{
	if (!strcmp(text, "1"))
		return freeze_by_hand(err);
	if (strcmp(text, "0"))
		return pmet_fail(err, -EINVAL, "write 0 to let the history go on, or 1 to freeze it");
	raw_spin_lock_irq(&freeze_lock);
	atomic64_set(&pmet_frozen, 0);
	frozen_by[0] = '\0';
	frozen_by_root_only = false;
	raised_at = 0;
	raw_spin_unlock_irq(&freeze_lock);
	return 0;
}

static PMET_ATTR(frozen, 0600, set_frozen);
static PMET_ATTR(frozen_by, 0, NULL);

static struct bin_attribute history_attr = {
	.attr.name = "history",
	.read = pmet_records_read,
	.private = write_history,
};

static struct attribute *attrs[] = { &frozen_attr.attr, &frozen_by_attr.attr, NULL };
static pmet_bin_attribute *bin_attrs[] = { &history_attr, NULL };
static const struct attribute_group files = { .attrs = attrs, .bin_attrs = bin_attrs };

static int init_history(struct pmet_error *err)
{
	int ret = pmet_limit_parameter("history", &history, HISTORY_MAX, DEFAULT_HISTORY, err);

	pmet_history = history;
	history_attr.attr.mode = pmet_guarded_mode(false);
	/* That an alarm has gone off is as private as the alarm. */
	frozen_attr.attr.mode |= pmet_guarded_mode(false);
	frozen_by_attr.attr.mode = pmet_guarded_mode(false);
	return sysfs_create_group(pmet_top, &files) ? -ENOMEM : ret;
}

static void exit_history(void)
{
	sysfs_remove_group(pmet_top, &files);
}

const struct pmet_client pmet_history_client = {
	.init = init_history,
	.exit = exit_history,
	.withdraw = follow_plan,
};
