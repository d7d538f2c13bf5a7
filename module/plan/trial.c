// SPDX-License-Identifier: GPL-2.0
/*
 * Learns what a PMU can do by asking it: does this event open, and do these fit
 * together with some counters to spare? That covers fixed counters, constraints
 * and the watchdog without knowing any of them. A trial can evict someone else's
 * events for a moment, so each question is asked once and its answer kept.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "plan/trial.h"
#include "pmu/hash.h"

#define ANSWERS_KEPT	16384

struct answer {
	struct hlist_node node;
	u64 question;
	int value;
};

/* Covered by the control lock. */
static DEFINE_HASHTABLE(answers, 8);
static unsigned int nr_answers;

/* Stand-ins for other users' events. Only the last ever has a fixed counter. */
static const u64 fillers[] = {
	PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_INSTRUCTIONS,
};

static bool recall(u64 question, int *value)
{
	const struct answer *answer;

	hash_for_each_possible(answers, answer, node, question) {
		if (answer->question == question) {
			*value = answer->value;
			return true;
		}
	}
	return false;
}

static int remember(const struct pm_trials *trials, u64 question, int value)
{
	struct answer *answer;

	/* If a CPU went away meanwhile the answer means nothing, and a new plan follows. */
	if (value == -ENOMEM || !pm_topology_is_current(&trials->machine->topology))
		return value;
	answer = kmalloc(sizeof(*answer), GFP_KERNEL);
	if (!answer)
		return -ENOMEM;
	answer->question = question;
	answer->value = value;
	hash_add(answers, &answer->node, question);
	nr_answers++;
	return value;
}

void pm_trials_forget(void)
{
	struct hlist_node *next;
	struct answer *answer;
	unsigned int bucket;

	hash_for_each_safe(answers, bucket, next, answer, node)
		kfree(answer);
	hash_init(answers);
	nr_answers = 0;
}

/* A PMU refuses events for a while after it appears. Asking again disturbs no one. */
void pm_trials_forget_refusals(void)
{
	struct hlist_node *next;
	struct answer *answer;
	unsigned int bucket;

	hash_for_each_safe(answers, bucket, next, answer, node) {
		if (answer->value >= 0)
			continue;
		hash_del(&answer->node);
		kfree(answer);
		nr_answers--;
	}
}

void pm_trials_trim(void)
{
	if (nr_answers > ANSWERS_KEPT)
		pm_trials_forget();
}

/* Picks the CPU for @site->box: a housekeeping one if there is any. */
static void locate(const struct pm_trials *trials, struct pm_site *site, unsigned int kind)
{
	unsigned int cpu;

	site->cpu = nr_cpu_ids;
	for_each_cpu(cpu, trials->sampled) {
		if (!pm_pmu_covers(site->box->pmu, cpu) ||
		    (site->event->class != PM_PMU_UNCORE && trials->machine->kind_of[cpu] != kind))
			continue;
		site->cpu = cpu;
		if (!pm_cpu_is_isolated(cpu))
			break;
	}
}

static int probe_box(struct pm_trials *trials, const struct pm_site *site, unsigned int kind)
{
	const struct pm_box *box = site->box;
	struct pm_counter counter;
	u64 question;
	int ret;

	question = pm_hash_str(site->event->hash, box->pmu->name);
	if (site->event->class != PM_PMU_UNCORE)
		question = pm_hash_str(question, trials->machine->kinds[kind].target.cpuid);
	if (recall(question, &ret))
		return ret;
	if (site->cpu >= nr_cpu_ids)
		return 0;

	ret = pm_counter_open(&counter, box->pmu, &box->encoding, site->cpu);
	if (!ret)
		pm_counter_close(&counter);
	return remember(trials, question, ret);
}

/* Finds a box on which @site->event opens, or returns the last one's error. */
int pm_trial_probe(struct pm_trials *trials, struct pm_site *site, unsigned int kind)
{
	unsigned int i;
	int ret = 0;

	for (i = 0; i < site->event->nr_boxes; i++) {
		site->box = &site->event->boxes[i];
		locate(trials, site, kind);
		/* Opening one of these patches kernel text, which interrupts every CPU. */
		if (site->box->encoding.type == PERF_TYPE_SOFTWARE &&
		    site->box->encoding.config[0] < PERF_COUNT_SW_MAX)
			return 0;
		ret = probe_box(trials, site, kind);
		if (!ret || ret == -ENOMEM)
			break;
	}
	return ret;
}

static void close_at(struct pm_trials *trials, unsigned int i)
{
	pm_counter_close(&trials->counters[i]);
	trials->nr_open--;
	trials->counters[i] = trials->counters[trials->nr_open];
	trials->sites[i] = trials->sites[trials->nr_open];
}

void pm_trials_end(struct pm_trials *trials)
{
	while (trials->nr_open)
		close_at(trials, trials->nr_open - 1);
}

static bool contains(const struct pm_site *const *sites, unsigned int n, const struct pm_site *site)
{
	while (n--)
		if (sites[n] == site)
			return true;
	return false;
}

/*
 * Adds @site's event, or @filler on the same box and CPU. Returns 1 if it and all
 * before it are on the hardware, 0 if not, or an error.
 */
static int add(struct pm_trials *trials, const struct pm_site *site,
	       const struct pm_encoding *filler)
{
	struct pm_counter *counter = &trials->counters[trials->nr_open];
	int ret = pm_counter_open(counter, site->box->pmu, filler ?: &site->box->encoding,
				  site->cpu);

	if (ret)
		return ret;
	trials->sites[trials->nr_open++] = filler ? NULL : site;
	trials->make_room(site->cpu);
	pm_counter_enable(counter);
	return pm_counters_scheduled(trials->counters, trials->nr_open);
}

static int add_filler(struct pm_trials *trials, const struct pm_site *beside)
{
	struct pm_encoding encoding;
	unsigned int i;
	int ret;

	for (i = 0; i < ARRAY_SIZE(fillers); i++) {
		pm_encode_hardware(&encoding, beside->box->pmu, fillers[i]);
		ret = add(trials, beside, &encoding);
		if (ret >= 0 || ret == -ENOMEM)
			return ret;
	}
	/* A PMU that knows no generic event gets one of ours again. */
	return add(trials, beside, &beside->box->encoding);
}

static int try(struct pm_trials *trials, const struct pm_site *const *sites, unsigned int n,
	       unsigned int spare)
{
	unsigned int i;
	int ret = 1;

	for (i = trials->nr_open; i--;) {
		if (!trials->sites[i] && spare)
			spare--;
		else if (!contains(sites, n, trials->sites[i]))
			close_at(trials, i);
	}

	while (ret > 0 && spare--)
		ret = add_filler(trials, sites[0]);
	for (i = 0; ret > 0 && i < n; i++)
		if (sites[i]->cpu < nr_cpu_ids &&
		    !contains(trials->sites, trials->nr_open, sites[i]))
			ret = add(trials, sites[i], NULL);

	if (ret <= 0)
		pm_trials_end(trials);
	return ret;
}

/**
 * pm_trial_fits() - can these be counted at once?
 * @trials: call pm_trials_end() before turning to another PMU
 * @sites: probed events of one PMU
 * @n: from 1 to PM_SET_MAX
 * @spare: how many general counters must be left over
 *
 * Return: 1, 0 or -ENOMEM. Where nothing will be counted, everything fits.
 */
int pm_trial_fits(struct pm_trials *trials, const struct pm_site *const *sites, unsigned int n,
		  unsigned int spare)
{
	u64 question = pm_hash_u64(0, spare);
	unsigned int i;
	int ret;

	/* A sum, since the order does not matter. */
	for (i = 0; i < n; i++)
		question += sites[i]->event->hash;
	if (recall(question, &ret))
		return ret;
	if (sites[0]->cpu >= nr_cpu_ids)
		return 1;

	ret = try(trials, sites, n, spare);
	if (ret < 0)
		return ret == -ENOMEM ? ret : 0;
	return remember(trials, question, ret);
}
