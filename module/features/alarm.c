// SPDX-License-Identifier: GPL-2.0
/* When an alarm is raised and cleared. */
#include <linux/slab.h>

#include "features/alarm.h"
#include "core/ring.h"
#include "features/trace.h"
#include "core/watch.h"

struct pm_alarm_state *pm_alarm_state_new(const struct pm_alarm *alarm)
{
	const struct pm_def *def = alarm->raise.def;
	struct pm_alarm_state *state;
	size_t size;

	/* No level has more scopes than there are CPUs. */
	size = struct_size(state, sites, alarm->level == PMETRICS_SCOPE_SYSTEM ? 1 : nr_cpu_ids);
	state = kvzalloc(size + strlen(def->name) + 1, GFP_KERNEL);
	if (!state)
		return NULL;
	kref_init(&state->ref);
	state->identity = alarm->identity;
	state->name = memcpy((void *)state + size, def->name, strlen(def->name));
	state->level = alarm->level;
	state->windows = def->windows;
	state->freeze = def->freeze;
	return state;
}

static void release(struct kref *ref)
{
	kvfree(container_of(ref, struct pm_alarm_state, ref));
}

void pm_alarm_state_put(struct pm_alarm_state *alarm)
{
	kref_put(&alarm->ref, release);
}

static void flip(struct pm_alarm_state *alarm, unsigned int id, u64 window)
{
	struct pm_alarm_site *site = &alarm->sites[id];
	const struct pm_alarm_change change = {
		.alarm = alarm,
		.id = id,
		.raised = !(site->changes & 1),
		.window = window,
	};
	char scope[PM_SCOPE_NAME_MAX];

	if (change.raised) {
		atomic64_inc(&alarm->count);
		if (alarm->freeze)
			atomic64_cmpxchg(&pm_frozen, 0, window);
	}
	site->streak = 0;
	atomic64_set(&site->window[change.raised], window);
	smp_store_release(&site->changes, site->changes + 1);	/* see pm_alarm_next_report() */

	if (trace_pmetrics_alarm_enabled())
		trace_pmetrics_alarm(pm_scope_name(scope, alarm->level, id), alarm->name, window,
				     change.raised);
	pm_watch_alarm(&change);
}

/**
 * pm_alarm_step() - show an alarm one window
 * @alarm: the alarm
 * @id: the scope
 * @window: the window
 * @raise: what its formula gave
 * @clear: and its clear formula; NULL if it has none
 *
 * A window with no data neither adds to a streak nor breaks it.
 *
 * Return: whether it changed.
 */
bool pm_alarm_step(struct pm_alarm_state *alarm, unsigned int id, u64 window,
		   const struct pm_value *raise, const struct pm_value *clear)
{
	struct pm_alarm_site *site = &alarm->sites[id];
	bool raised = site->changes & 1;
	const struct pm_value *value = raised && clear ? clear : raise;
	bool wanted = !raised || clear;

	if (!pm_value_has_number(value))
		return false;
	site->streak = !pm_num_is_zero(&value->num) == wanted ? site->streak + 1 : 0;
	if (site->streak < alarm->windows)
		return false;
	flip(alarm, id, window);
	return true;
}

/* The next change not yet reported. A reporter that is behind hears of the last two. */
bool pm_alarm_next_report(struct pm_alarm_state *alarm, unsigned int id,
			  struct pm_alarm_change *change)
{
	struct pm_alarm_site *site = &alarm->sites[id];
	unsigned int changes = smp_load_acquire(&site->changes);	/* pairs with flip() */

	if (site->reported == changes)
		return false;
	site->reported = changes - (changes - site->reported > 1);
	change->alarm = alarm;
	change->id = id;
	change->raised = site->reported & 1;
	change->window = atomic64_read(&site->window[change->raised]);
	return true;
}
