// SPDX-License-Identifier: GPL-2.0
/*
 * Packs events into sets that fit their PMU. Kernel counters cannot be grouped,
 * so a set is how a formula's events come to be counted over the same time.
 *
 * Each PMU, or family of boxes, is a lane and is packed on its own: whole groups
 * where they fit, else whole metrics, and last the events of metrics that fit no
 * set. Before that, events on fixed counters are taken out of the rotation. The
 * same plan asks the same questions, so planning again runs no trial.
 */
#include <linux/bitmap.h>
#include <linux/sort.h>

#include "plan/build.h"

/* With more sets than this, trials are rationed, to keep their number linear. */
#define FEW_SETS	4

#define STEADY_MAX	8
#define UNCORE_FIXED_EVENT	0xff
#define IN_EVERY_SET	PMET_SETS_MAX	/* in place of a set's index */

struct event_list {
	const struct pmet_site *sites[PMET_SET_MAX];
	unsigned int n;		/* may pass PMET_SET_MAX */
};

/**
 * struct set - events that fit together
 * @next: in the lane
 * @events: the events
 * @index: its place in the lane
 * @room: more new events than this were refused
 * @refused: the last list that it refused
 * @members: a bit for each of @events, by its place in the lane
 */
struct set {
	struct set *next;
	struct event_list events;
	unsigned int index;
	unsigned int room;
	unsigned int refused;
	unsigned long members[];
};

struct pmet_lane_draft {
	struct pmet_lane_draft *next;
	struct pmet_event_draft *first, *last;
	struct event_list steady;	/* besides those of each set */
	struct set *sets, **tail;
	unsigned int nr_sets;
	unsigned int nr_events;
	unsigned int spare;
	u32 first_set;
};

/* A metric in a group. Sorted by group, whose first entry says if it was tried. */
struct membership {
	const char *group;
	struct pmet_metric *metric;
	const struct pmet_lane_draft *tried_in;
};

struct packer {
	struct pmet_build *build;
	struct pmet_lane_draft *lanes, *lane;
	struct membership *members;
	unsigned int nr_members;
	struct event_list list, merged, tried;
	unsigned int mark;
	unsigned int nr_uncore_counters;
};

/* The inputs that are to get a set. */
#define for_each_counted_input(input, variant)					\
	for ((input) = (variant)->inputs; (variant)->program && !(variant)->uncounted &&	\
	     (input) < (variant)->inputs + (variant)->program->nr_inputs; (input)++)

static bool same_lane(const struct pmet_event_draft *a, const struct pmet_event_draft *b)
{
	const char *x = a->event.boxes->pmu->name, *y = b->event.boxes->pmu->name;
	size_t len = pmet_pmu_family_len(x);

	if (a->event.class == PMET_PMU_CORE || b->event.class == PMET_PMU_CORE)
		return a->event.class == b->event.class && a->site.kind == b->site.kind;
	return len == pmet_pmu_family_len(y) && !strncmp(x, y, len);
}

/* Does the running plan count the event all the time? Then a visitor needs no counter for it. */
static bool can_borrow(const struct pmet_plan *plan, const struct pmet_event_draft *draft)
{
	const struct pmet_plan *host = plan->config.ran;
	const struct pmet_cells *cells;
	unsigned int i;

	if (plan->config.role != PMET_VISITS_CPUS || !host)
		return false;
	cells = draft->event.class == PMET_PMU_UNCORE ? &host->uncore :
							&host->duties[draft->site.kind].cells;
	for (i = 0; i < cells->n; i++)
		if (cells->at[i].set == PMET_STEADY_SET &&
		    cells->at[i].event->hash == draft->event.hash)
			return true;
	return false;
}

static int join_lane(struct packer *p, struct pmet_event_draft *draft)
{
	struct pmet_lane_draft **link = &p->lanes, *lane;

	if (draft->lane || draft->event.class == PMET_PMU_LOCAL || draft->event.settling)
		return 0;
	while (*link && !same_lane((*link)->first, draft))
		link = &(*link)->next;
	if (!*link) {
		lane = pmet_arena_alloc(&p->build->scratch, 1, sizeof(*lane));
		if (!lane)
			return -ENOMEM;
		lane->first = draft;
		lane->tail = &lane->sets;
		if (draft->event.class == PMET_PMU_CORE)
			lane->spare = p->build->plan->config.reserve;
		*link = lane;
	}
	draft->lane = *link;
	draft->event.borrowed = can_borrow(p->build->plan, draft);
	/* perf itself gives the events of tasks their turns. */
	draft->steady = draft->event.borrowed || p->build->plan->config.role == PMET_VISITS_TASKS;
	if (draft->event.class == PMET_PMU_UNCORE)
		p->nr_uncore_counters += draft->event.nr_boxes;
	if (draft->lane->last)
		draft->lane->last->next_in_lane = draft;
	draft->lane->last = draft;
	draft->place = draft->lane->nr_events++;
	return 0;
}

static void list_start(struct packer *p)
{
	p->list.n = 0;
	p->mark++;
}

static bool is_pending(const struct packer *p, const struct pmet_input *input)
{
	return input->set == PMET_NO_SET && pmet_draft_of(input->event)->lane == p->lane;
}

static void list_input(struct packer *p, const struct pmet_input *input)
{
	struct pmet_event_draft *draft = pmet_draft_of(input->event);

	if (!is_pending(p, input) || draft->steady || draft->mark == p->mark)
		return;
	draft->mark = p->mark;
	if (p->list.n < PMET_SET_MAX)
		p->list.sites[p->list.n] = &draft->site;
	p->list.n++;
}

/* Lists the metric's events that this lane has yet to place. */
static void list_metric(struct packer *p, const struct pmet_metric *metric)
{
	const struct pmet_variant *variant;
	const struct pmet_input *input;

	pmet_for_each_variant(variant, p->build->plan, metric)
		for_each_counted_input(input, variant)
			list_input(p, input);
}

static void assign_to_set(struct packer *p, struct pmet_metric *metric, unsigned int set)
{
	struct pmet_variant *variant;
	struct pmet_input *input;

	pmet_for_each_variant(variant, p->build->plan, metric)
		for_each_counted_input(input, variant)
			if (is_pending(p, input))
				input->set = set;
}

/* Beside the lane's steady events. */
static int list_fits(struct packer *p, const struct event_list *list, unsigned int spare)
{
	struct event_list *tried = &p->tried;

	pmet_resched();
	*tried = p->lane->steady;
	if (tried->n + list->n > PMET_SET_MAX)
		return 0;
	memcpy(&tried->sites[tried->n], list->sites, list->n * sizeof(*list->sites));
	return pmet_trial_fits(&p->build->trials, &p->lane->first->site, tried->sites,
			       tried->n + list->n, spare);
}

static bool set_holds(const struct set *set, const struct pmet_site *site)
{
	return test_bit(pmet_draft_of(site->event)->place, set->members);
}

/* The set that would gain the fewest events from the list, of those worth a trial. */
static struct set *nearest_set(struct packer *p, unsigned int *gain)
{
	struct set *set, *best = NULL;
	unsigned int i, missing;

	*gain = PMET_SET_MAX + 1;
	for (set = p->lane->sets; set && *gain; set = set->next) {
		unsigned int limit = p->lane->nr_sets > FEW_SETS ? set->room : PMET_SET_MAX;

		limit = min3(limit, *gain - 1, PMET_SET_MAX - set->events.n);
		for (i = 0, missing = 0; i < p->list.n && missing <= limit; i++)
			missing += !set_holds(set, p->list.sites[i]);
		if (missing <= limit && set->refused != p->mark) {
			best = set;
			*gain = missing;
		}
	}
	return best;
}

static int adopt_events(struct set *set, const struct event_list *events)
{
	unsigned int i;

	set->events = *events;
	for (i = 0; i < events->n; i++)
		__set_bit(pmet_draft_of(events->sites[i]->event)->place, set->members);
	return set->index;
}

static int extend_set(struct packer *p, struct set *set, unsigned int gain)
{
	unsigned int i;
	int ret;

	p->merged = set->events;
	for (i = 0; i < p->list.n; i++)
		if (!set_holds(set, p->list.sites[i]))
			p->merged.sites[p->merged.n++] = p->list.sites[i];

	ret = list_fits(p, &p->merged, p->lane->spare);
	if (ret > 0) {
		set->room -= min(set->room, gain);
		return adopt_events(set, &p->merged);
	}
	set->room = min(set->room, gain - 1);
	set->refused = p->mark;
	return ret < 0 ? ret : -ENOSPC;
}

static int new_set(struct packer *p)
{
	struct pmet_lane_draft *lane = p->lane;
	struct set *set;

	if (lane->nr_sets == PMET_SETS_MAX)
		return pmet_fail(p->build->err, -E2BIG, "%s would need more than %u sets of events",
				 lane->first->event.boxes->pmu->name, PMET_SETS_MAX);
	set = pmet_arena_alloc(&p->build->scratch, 1,
			       struct_size(set, members, BITS_TO_LONGS(lane->nr_events)));
	if (!set)
		return -ENOMEM;
	set->index = lane->nr_sets++;
	set->room = PMET_SET_MAX;
	*lane->tail = set;
	lane->tail = &set->next;
	return adopt_events(set, &p->list);
}

/* Returns the set that now holds the whole list, or -ENOSPC if none can, or an error. */
static int place_list(struct packer *p)
{
	unsigned int gain;
	struct set *set;
	int ret;

	if (!p->list.n || p->list.n > PMET_SET_MAX)
		return -ENOSPC;
	set = nearest_set(p, &gain);
	if (set && !gain)
		return set->index;

	ret = list_fits(p, &p->list, p->lane->spare);
	if (ret <= 0)
		return ret < 0 ? ret : -ENOSPC;
	for (; set; set = nearest_set(p, &gain)) {
		ret = extend_set(p, set, gain);
		if (ret != -ENOSPC)
			return ret;
	}
	return new_set(p);
}

static int unless_full(int ret)
{
	return ret >= 0 || ret == -ENOSPC ? 0 : ret;
}

static struct membership *first_member(const struct packer *p, const char *group)
{
	unsigned int low = 0, high = p->nr_members, middle;

	while (low < high) {
		middle = (low + high) / 2;
		if (strcmp(p->members[middle].group, group) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return &p->members[low];
}

/* A breakdown adds up only if its parts were counted over the same time. */
static int pack_group(struct packer *p, const char *group)
{
	struct membership *first = first_member(p, group), *member, *end;
	int set;

	if (first->tried_in == p->lane)
		return 0;
	first->tried_in = p->lane;

	list_start(p);
	for (end = first; end->group && !strcmp(end->group, group); end++)
		list_metric(p, end->metric);
	set = place_list(p);
	for (member = first; set >= 0 && member < end; member++)
		assign_to_set(p, member->metric, set);
	return unless_full(set);
}

static int pack_metric(struct packer *p, struct pmet_metric *metric)
{
	unsigned int i;
	int ret;

	list_start(p);
	list_metric(p, metric);
	if (!p->list.n)
		return 0;

	ret = metric->group ? pack_group(p, metric->group) : 0;
	for (i = 0; !ret && i < metric->def->nr_groups; i++)
		ret = pack_group(p, metric->def->groups[i]);
	if (ret)
		return ret;

	list_start(p);
	list_metric(p, metric);
	ret = place_list(p);
	if (ret >= 0)
		assign_to_set(p, metric, ret);
	return unless_full(ret);
}

static int find_fitting_reserve(struct packer *p, struct pmet_variant *variant)
{
	unsigned int spare;
	int ret = 1;

	for (spare = 0; ret > 0 && spare < p->lane->spare; spare++) {
		ret = list_fits(p, &p->list, spare);
		if (ret > 0)
			variant->fitting_reserve = spare;
	}
	return min(ret, 0);
}

/* An event that fits nowhere even alone stays in no set. */
static int spread_variant(struct packer *p, struct pmet_variant *variant)
{
	struct pmet_input *input;
	int ret;

	list_start(p);
	for_each_counted_input(input, variant)
		list_input(p, input);
	if (!p->list.n)
		return 0;

	variant->spread = true;
	ret = find_fitting_reserve(p, variant);
	pmet_for_each_input(input, variant) {
		if (ret)
			break;
		list_start(p);
		list_input(p, input);
		if (is_pending(p, input) && !p->list.n)
			input->set = IN_EVERY_SET;
		ret = place_list(p);
		if (ret >= 0)
			input->set = ret;
		ret = unless_full(ret);
	}
	return ret;
}

/* Returns how many general counters there are to be had, or an error. */
static int count_general(struct packer *p)
{
	int n, ret;

	list_start(p);
	for (n = 0; n < PMET_RESERVE_MAX; n++) {
		ret = list_fits(p, &p->list, n + 1);
		if (ret <= 0)
			return ret < 0 ? ret : n;
	}
	return n;
}

static void make_steady(struct packer *p, const struct event_list *list)
{
	struct event_list *steady = &p->lane->steady;
	unsigned int i;

	for (i = 0; i < list->n; i++) {
		steady->sites[steady->n++] = list->sites[i];
		pmet_draft_of(list->sites[i]->event)->steady = true;
	}
}

/* Returns whether all metrics that fit a set would do so with @draft in every set, or an error. */
static int is_in_no_ones_way(struct packer *p, struct pmet_event_draft *draft)
{
	unsigned int i;
	int ret;

	for (i = 0; i < p->build->nr_queued; i++) {
		list_start(p);
		list_metric(p, p->build->queue[i]);
		if (!p->list.n || p->list.n >= PMET_SET_MAX || draft->mark == p->mark)
			continue;
		p->merged = p->list;
		p->merged.sites[p->merged.n++] = &draft->site;
		ret = list_fits(p, &p->merged, p->lane->spare);
		if (ret > 0)
			continue;
		if (!ret)
			ret = list_fits(p, &p->list, p->lane->spare);
		if (ret)
			return min(ret, 0);
	}
	return 1;
}

static int make_steady_if_it_leaves(struct packer *p, struct pmet_event_draft *draft,
				    unsigned int spare)
{
	const struct event_list alone = { { &draft->site }, 1 };
	int ret;

	if (draft->steady || p->lane->steady.n == STEADY_MAX)
		return 0;
	ret = list_fits(p, &alone, spare);
	if (ret > 0)
		ret = is_in_no_ones_way(p, draft);
	if (ret > 0)
		make_steady(p, &alone);
	return ret;
}

static bool is_plain_cycles(const struct pmet_event_draft *draft)
{
	const struct pmet_box *box = draft->event.boxes;

	return !(box->encoding.exclude & ~PMET_MOD_GUEST) &&
	       pmet_encoding_is(&box->encoding, box->pmu, "cpu-cycles");
}

/*
 * An event is on a fixed counter if it leaves all the general ones free. Where
 * two want the same one, it goes to that which completes a metric.
 */
static int find_steady(struct packer *p)
{
	struct pmet_build *build = p->build;
	int ret = 0, general = count_general(p);
	struct pmet_event_draft *draft;
	unsigned int i;

	if (general < (int)p->lane->spare || general == PMET_RESERVE_MAX)
		return min(general, 0);

	for (i = 0; ret >= 0 && i < build->nr_queued; i++) {
		list_start(p);
		list_metric(p, build->queue[i]);
		if (!p->list.n || p->lane->steady.n + p->list.n > STEADY_MAX)
			continue;
		ret = list_fits(p, &p->list, general);
		if (ret > 0)
			make_steady(p, &p->list);
	}
	for (draft = p->lane->first; ret >= 0 && draft; draft = draft->next_in_lane)
		ret = make_steady_if_it_leaves(p, draft, general);

	/* The watchdog may have the fixed counter for cycles, which most sets need anyway. */
	for (draft = p->lane->first; ret >= 0 && draft; draft = draft->next_in_lane)
		if (p->lane->steady.n && is_plain_cycles(draft))
			ret = make_steady_if_it_leaves(p, draft, p->lane->spare + 1);
	return min(ret, 0);
}

/* An uncore box has no event to fill it with. But Intel's name their fixed counter. */
static int find_steady_uncore(struct packer *p)
{
	struct pmet_event_draft *draft;
	int ret = 0;

	for (draft = p->lane->first; ret >= 0 && draft; draft = draft->next_in_lane)
		if (str_has_prefix(draft->event.boxes->pmu->name, "uncore_") &&
		    draft->event.boxes->encoding.config[0] == UNCORE_FIXED_EVENT)
			ret = make_steady_if_it_leaves(p, draft, 0);
	return min(ret, 0);
}

static int pack_lane(struct packer *p)
{
	struct pmet_build *build = p->build;
	struct pmet_variant *variant;
	unsigned int i;
	int ret;

	/* Usually all of it fits, and one trial is enough. */
	list_start(p);
	for (i = 0; i < build->nr_queued; i++)
		list_metric(p, build->queue[i]);
	ret = place_list(p);
	for (i = 0; ret >= 0 && i < build->nr_queued; i++)
		assign_to_set(p, build->queue[i], ret);
	if (ret != -ENOSPC)
		return unless_full(ret);

	if (build->trials.visiting)
		ret = 0;
	else if (p->lane->first->event.class == PMET_PMU_CORE)
		ret = find_steady(p);
	else
		ret = find_steady_uncore(p);
	for (i = 0; i < build->nr_queued; i++) {
		list_start(p);
		list_metric(p, build->queue[i]);
		if (!p->list.n)
			assign_to_set(p, build->queue[i], IN_EVERY_SET);
	}
	for (i = 0; !ret && i < build->nr_queued; i++)
		ret = pack_metric(p, build->queue[i]);
	for (i = 0; i < build->nr_queued; i++)
		pmet_for_each_variant(variant, build->plan, build->queue[i])
			if (!ret)
				ret = spread_variant(p, variant);
	return ret;
}

static int by_group(const void *a, const void *b)
{
	const struct membership *x = a, *y = b;
	int order = strcmp(x->group, y->group);

	return order ? order : (int)x->metric->order - (int)y->metric->order;
}

static int list_groups(struct packer *p)
{
	struct pmet_build *build = p->build;
	struct pmet_metric *metric;
	unsigned int i, j, n = 0;

	for (i = 0; i < build->nr_queued; i++)
		n += build->queue[i]->def->nr_groups;
	/* With an empty one to end it. */
	p->members = pmet_arena_alloc(&build->scratch, n + 1, sizeof(*p->members));
	if (!p->members)
		return -ENOMEM;
	for (i = 0; i < build->nr_queued; i++) {
		metric = build->queue[i];
		for (j = 0; j < metric->def->nr_groups; j++) {
			p->members[p->nr_members].group = metric->def->groups[j];
			p->members[p->nr_members++].metric = metric;
		}
	}
	sort(p->members, n, sizeof(*p->members), by_group, NULL);
	return 0;
}

static int list_lanes(struct packer *p)
{
	const struct pmet_variant *variant;
	const struct pmet_input *input;
	unsigned int i;

	for (i = 0; i < p->build->nr_queued; i++)
		pmet_for_each_variant(variant, p->build->plan, p->build->queue[i])
			for_each_counted_input(input, variant)
				if (join_lane(p, pmet_draft_of(input->event)))
					return -ENOMEM;
	/* What can be refused before any trial is. */
	return pmet_check_counters(p->build, p->nr_uncore_counters);
}

/* Gives the sets of all lanes one numbering, in which a lane's only set is the steady one. */
static int number_sets(struct packer *p)
{
	struct pmet_plan *plan = p->build->plan;
	struct pmet_lane_draft *lane;
	unsigned int n = 0;

	for (lane = p->lanes; lane; lane = lane->next)
		n++;
	plan->lanes = pmet_arena_alloc(&plan->arena, n, sizeof(*plan->lanes));
	if (!plan->lanes)
		return -ENOMEM;

	plan->nr_sets = 1;
	plan->turns = 1;
	for (lane = p->lanes; lane; lane = lane->next) {
		if (lane->nr_sets < 2)
			continue;
		lane->first_set = plan->nr_sets;
		plan->lanes[plan->nr_lanes++] =
			(struct pmet_lane){ lane->first_set, lane->nr_sets };
		plan->nr_sets += lane->nr_sets;
		plan->turns = max(plan->turns, lane->nr_sets);
	}
	return 0;
}

static void settle_variant(struct pmet_variant *variant)
{
	u32 core_set = PMET_STEADY_SET;
	struct pmet_input *input;

	pmet_for_each_input(input, variant) {
		if (input->set == PMET_NO_SET)
			continue;
		if (input->set == IN_EVERY_SET)
			input->set = PMET_STEADY_SET;
		else
			input->set += pmet_draft_of(input->event)->lane->first_set;
		if (input->event->class == PMET_PMU_CORE && !variant->spread)
			core_set = input->set;
	}

	/* Events that need no counter are read with the core's set, to cover the same time. */
	pmet_for_each_input(input, variant)
		if (input->event->class == PMET_PMU_LOCAL && !variant->uncounted)
			input->set = core_set;

	variant->together = true;
	pmet_for_each_input(input, variant) {
		variant->together &= input->set == variant->inputs->set;
		if (input->event->settling)
			variant->uncounted = PMETRICS_REASON_SETTLING;
		else if (input->set == PMET_NO_SET && !variant->uncounted)
			variant->uncounted = PMETRICS_REASON_NO_COUNTER;
	}
}

/* Gives each input of each measured metric its set. */
int pmet_pack(struct pmet_build *build)
{
	struct packer *p = pmet_arena_alloc(&build->scratch, 1, sizeof(*p));
	struct pmet_variant *variant;
	unsigned int i;
	int ret;

	if (!p)
		return -ENOMEM;
	p->build = build;

	ret = list_lanes(p);
	if (!ret)
		ret = list_groups(p);
	for (p->lane = p->lanes; !ret && p->lane; p->lane = p->lane->next) {
		ret = pack_lane(p);
		pmet_trials_end(&build->trials);
	}
	if (!ret)
		ret = number_sets(p);

	for (i = 0; !ret && i < build->nr_queued; i++)
		pmet_for_each_variant(variant, build->plan, build->queue[i])
			settle_variant(variant);
	return ret;
}
