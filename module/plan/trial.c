// SPDX-License-Identifier: GPL-2.0
/*
 * Learns what a PMU can do by asking it: does this event open, and do these fit
 * together with some counters to spare? That covers fixed counters, constraints
 * and the watchdog without knowing any of them. A trial can evict someone else's
 * events for a moment, so an answer is kept for as long as the PMU's other users
 * give no reason to think that it would change.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "plan/lookout.h"
#include "plan/trial.h"
#include "pmu/hash.h"

#define ANSWERS_KEPT	16384
#define SCARCE_MAX	4	/* Intel's constrained events have counters 0 to 3 */
#define TRIES		3

/**
 * struct answer - what a PMU said
 * @node: in the table
 * @question: a digest
 * @lookout: the key of the one that watches over it; 0 for whether an event opens
 * @value: 0 or an error for that, and else whether the events fit
 * @in_doubt: they did not, but someone else was counting
 */
struct answer {
	struct hlist_node node;
	u64 question;
	u64 lookout;
	int value;
	bool in_doubt;
};

/* Covered by the control lock. */
static DEFINE_HASHTABLE(answers, 8);
static unsigned int nr_answers;
static unsigned int plan_number;
static bool unanswered;		/* the running plan is to be made again in any case */

/* Stand-ins for other users' events. Only the last ever has a fixed counter. */
static const u64 fillers[] = {
	PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_INSTRUCTIONS,
};

static const struct answer *recall_answer(u64 question)
{
	const struct answer *answer;

	hash_for_each_possible(answers, answer, node, question)
		if (answer->question == question)
			return answer;
	return NULL;
}

static int remember_answer(const struct pmet_trials *trials, const struct answer *answer)
{
	struct answer *copy;

	/* If a CPU went away meanwhile the answer means nothing, and a new plan follows. */
	if (answer->value == -ENOMEM || !pmet_topology_is_current(&trials->machine->topology))
		return answer->value;
	copy = kmemdup(answer, sizeof(*answer), GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	hash_add(answers, &copy->node, copy->question);
	nr_answers++;
	return answer->value;
}

static void drop_answer(struct answer *answer)
{
	hash_del(&answer->node);
	kfree(answer);
	nr_answers--;
}

static void forget_outdated(u64 lookout, enum pmet_outdated which)
{
	struct hlist_node *next;
	struct answer *answer;
	unsigned int bucket;

	if (which == PMET_NONE_OUTDATED)
		return;
	hash_for_each_safe(answers, bucket, next, answer, node)
		if (answer->lookout == lookout && (answer->in_doubt || which == PMET_ALL_OUTDATED))
			drop_answer(answer);
}

void pmet_trials_forget(void)
{
	struct hlist_node *next;
	struct answer *answer;
	unsigned int bucket;

	hash_for_each_safe(answers, bucket, next, answer, node)
		drop_answer(answer);
}

/* Gives back the lookouts too. */
void pmet_trials_stop(void)
{
	pmet_lookouts_sweep(0, true, forget_outdated);
}

/* Before each plan. */
void pmet_trials_begin(struct pmet_trials *trials)
{
	plan_number = max(plan_number + 1, 1U);
	unanswered = false;
	if (nr_answers > ANSWERS_KEPT)
		pmet_trials_forget();
	/* A refusal may have had a passing cause, and asking again disturbs no one. */
	if (!cpumask_empty(trials->sampled))
		forget_outdated(0, PMET_DOUBTS_OUTDATED);
}

/* After each. One that was not taken may have used up news that the running one needs. */
void pmet_trials_conclude(bool plan_was_taken)
{
	pmet_lookouts_sweep(plan_number, plan_was_taken, forget_outdated);
	unanswered |= !plan_was_taken;
}

/* Could a new plan come out otherwise? Sets @worth_watching if that could be so later. */
bool pmet_trials_outdated(bool *worth_watching)
{
	return pmet_lookouts_see_change(worth_watching) || unanswered;
}

/*
 * How good a place for @site's trials @cpu is: 0 if it is none. An isolated CPU
 * is the last resort, even if that means one that is not sampled.
 */
static unsigned int cpu_suitability(const struct pmet_trials *trials, const struct pmet_site *site,
				    unsigned int cpu)
{
	bool sampled = cpumask_test_cpu(cpu, trials->sampled);

	if (!cpumask_test_cpu(cpu, trials->machine->topology.online) ||
	    !pmet_pmu_covers(site->box->pmu, cpu) ||
	    (site->event->class != PMET_PMU_UNCORE && trials->machine->kind_of[cpu] != site->kind))
		return 0;
	if (pmet_cpu_is_isolated(cpu))
		return sampled;
	/* What fits beside the running plan fits where that has nothing, too. */
	return 2 + sampled + 2 * (trials->host && cpumask_test_cpu(cpu, trials->host));
}

/* The best CPU for @site other than @except, or nr_cpu_ids if no sampled one will count it. */
static unsigned int best_cpu(const struct pmet_trials *trials, const struct pmet_site *site,
			     unsigned int except)
{
	unsigned int cpu, rating, best = nr_cpu_ids, best_rating = 0;
	bool counted = false;

	for_each_cpu(cpu, trials->machine->topology.online) {
		rating = cpu_suitability(trials, site, cpu);
		counted |= rating && cpumask_test_cpu(cpu, trials->sampled);
		if (rating > best_rating && cpu != except) {
			best = cpu;
			best_rating = rating;
		}
	}
	return counted ? best : nr_cpu_ids;
}

static u64 pmu_key(const struct pmet_trials *trials, const struct pmet_site *site)
{
	u64 key = pmet_hash_str(0, site->box->pmu->name);

	if (site->event->class == PMET_PMU_UNCORE)
		return key;
	return pmet_hash_str(key, trials->machine->kinds[site->kind].target.cpuid);
}

static int move_lookout(struct pmet_lookout *lookout, const struct pmet_site *site,
			unsigned int cpu, bool only_if_quieter)
{
	const struct pmet_pmu *pmu = site->box->pmu;
	struct pmet_encoding cycles;
	int ret = -ENOENT;

	/* The site's own event may be one that the PMU refuses. */
	if (lookout->core) {
		pmet_encode_hardware(&cycles, pmu, PERF_COUNT_HW_CPU_CYCLES);
		ret = pmet_lookout_move(lookout, pmu, &cycles, cpu, only_if_quieter);
	}
	if (ret && ret != -ENOMEM)
		ret = pmet_lookout_move(lookout, pmu, &site->box->encoding, cpu, only_if_quieter);
	return ret;
}

/* Someone who counts on the lookout's CPU alone must not decide the plan of them all. */
static int step_aside(const struct pmet_trials *trials, struct pmet_lookout *lookout,
		      const struct pmet_site *site)
{
	struct pmet_others now = pmet_counter_others(lookout->counter);
	unsigned int cpu;

	if (!lookout->core || (!now.flexible && now.pinned == lookout->others.pinned))
		return 0;
	cpu = best_cpu(trials, site, lookout->counter->cpu);
	if (cpu >= nr_cpu_ids ||
	    cpu_suitability(trials, site, cpu) < cpu_suitability(trials, site,
								 lookout->counter->cpu))
		return 0;
	return move_lookout(lookout, site, cpu, true) == -ENOMEM ? -ENOMEM : 0;
}

/* The lookout of @site's PMU. On its first use in a plan, it drops what is out of date. */
static struct pmet_lookout *post_lookout(const struct pmet_trials *trials,
					 const struct pmet_site *site)
{
	u64 key = pmu_key(trials, site);
	struct pmet_lookout *lookout = pmet_lookout_find(key);
	enum pmet_outdated outdated;
	struct pmet_others now;
	int ret = 0;

	if (!lookout)
		lookout = pmet_lookout_new(key, site->event->class == PMET_PMU_CORE);
	if (!lookout)
		return ERR_PTR(-ENOMEM);
	if (lookout->plan == plan_number)
		return lookout;

	if (!lookout->first_plan)
		lookout->first_plan = plan_number;
	if (pmet_lookout_is_dead(lookout) ||
	    (!lookout->core && lookout->counter->cpu != site->cpu) ||
	    cpu_suitability(trials, site, lookout->counter->cpu) <
	    cpu_suitability(trials, site, site->cpu))
		ret = move_lookout(lookout, site, site->cpu, false);
	if (!ret)
		ret = step_aside(trials, lookout, site);
	if (ret)
		return ERR_PTR(ret);

	outdated = pmet_lookout_compare(lookout, &now);
	forget_outdated(key, outdated);
	lookout->in_doubt &= outdated == PMET_NONE_OUTDATED;
	lookout->others = now;
	lookout->plan = plan_number;
	lookout->packed = false;
	return lookout;
}

int pmet_site_try_open(const struct pmet_site *site)
{
	struct pmet_counter *counter = pmet_counter_open(site->box->pmu, &site->box->encoding,
							 site->cpu);

	if (IS_ERR(counter))
		return PTR_ERR(counter);
	pmet_counter_put(counter);
	return 0;
}

static int probe_box(struct pmet_trials *trials, struct pmet_site *site)
{
	struct answer answer = { .question = pmet_hash_u64(site->event->hash,
							   pmu_key(trials, site)) };
	const struct answer *known = recall_answer(answer.question);

	site->cpu = best_cpu(trials, site, nr_cpu_ids);
	if (site->cpu < nr_cpu_ids && site->event->class == PMET_PMU_CORE && !trials->visiting &&
	    post_lookout(trials, site) == ERR_PTR(-ENOMEM))
		return -ENOMEM;
	if (known)
		return known->value;
	if (site->cpu >= nr_cpu_ids)
		return 0;

	answer.value = pmet_site_try_open(site);
	answer.in_doubt = answer.value;
	return trials->visiting ? answer.value : remember_answer(trials, &answer);
}

/* Finds a box on which @site->event opens, or returns the last one's error. */
int pmet_trial_probe(struct pmet_trials *trials, struct pmet_site *site)
{
	unsigned int i;
	int ret = 0;

	for (i = 0; i < site->event->nr_boxes; i++) {
		site->box = &site->event->boxes[i];
		/* Opening one of these patches kernel text, which interrupts every CPU. */
		if (site->box->encoding.type == PERF_TYPE_SOFTWARE &&
		    site->box->encoding.config[0] < PERF_COUNT_SW_MAX)
			return 0;
		ret = probe_box(trials, site);
		if (!ret || ret == -ENOMEM)
			break;
	}
	return ret;
}

static void close_at(struct pmet_trials *trials, unsigned int i)
{
	pmet_counter_put(trials->counters[i]);
	trials->nr_fillers -= !trials->sites[i];
	trials->nr_open--;
	trials->counters[i] = trials->counters[trials->nr_open];
	trials->sites[i] = trials->sites[trials->nr_open];
}

void pmet_trials_end(struct pmet_trials *trials)
{
	while (trials->nr_open)
		close_at(trials, trials->nr_open - 1);
}

static bool has_site(const struct pmet_site *const *sites, unsigned int n,
		     const struct pmet_site *site)
{
	while (n--)
		if (sites[n] == site)
			return true;
	return false;
}

/*
 * Adds @site's event, or @filler on the same box. Returns 1 if it and all before
 * it are on the hardware. If not it is closed again, and this returns 0, or
 * -EAGAIN if others may have come or gone unseen. Or it does not open.
 */
static int add_event(struct pmet_trials *trials, const struct pmet_lookout *lookout,
		     const struct pmet_site *site, const struct pmet_encoding *filler)
{
	unsigned int cpu = lookout->core ? lookout->counter->cpu : site->cpu;
	struct pmet_others before, after;
	struct pmet_counter *counter;
	unsigned long switches;
	bool unseen;

	counter = pmet_counter_open(site->box->pmu, filler ? filler : &site->box->encoding, cpu);
	if (IS_ERR(counter))
		return counter == ERR_PTR(-ENOMEM) ? -ENOMEM : -ENOENT;
	if (!trials->nr_open)
		trials->make_room(cpu, site->box->pmu);
	trials->counters[trials->nr_open] = counter;
	trials->sites[trials->nr_open++] = filler ? NULL : site;
	trials->nr_fillers += !!filler;

	before = pmet_counter_others(lookout->counter);
	switches = current->nvcsw + current->nivcsw;
	pmet_counter_enable(counter);
	if (pmet_counters_scheduled(trials->counters, trials->nr_open))
		return 1;
	unseen = switches != current->nvcsw + current->nivcsw;
	after = pmet_counter_others(lookout->counter);

	close_at(trials, trials->nr_open - 1);
	if (unseen || !pmet_others_equal(&before, &lookout->others) ||
	    !pmet_others_equal(&after, &lookout->others))
		return -EAGAIN;
	return 0;
}

/* The first few stand for events that can have only some of the counters. */
static int add_filler(struct pmet_trials *trials, const struct pmet_lookout *lookout,
		      const struct pmet_site *beside)
{
	const struct pmet_event *scarce = lookout->core ? trials->scarce[beside->kind] : NULL;
	struct pmet_encoding encoding;
	int ret = -ENOENT;
	unsigned int i;

	if (scarce && trials->nr_fillers < SCARCE_MAX)
		ret = add_event(trials, lookout, beside, &scarce->boxes->encoding);
	for (i = 0; ret == -ENOENT && i < ARRAY_SIZE(fillers); i++) {
		pmet_encode_hardware(&encoding, beside->box->pmu, fillers[i]);
		ret = add_event(trials, lookout, beside, &encoding);
	}
	/* A PMU that knows no generic event gets one of ours again. */
	return ret == -ENOENT ? add_event(trials, lookout, beside, &beside->box->encoding) : ret;
}

static int run_trial(struct pmet_trials *trials, const struct pmet_lookout *lookout,
		     const struct pmet_site *where, const struct pmet_site *const *sites,
		     unsigned int n, unsigned int spare)
{
	bool refill = trials->nr_fillers > spare;	/* they are not all alike */
	unsigned int i;
	int ret = 1;

	for (i = trials->nr_open; i--;)
		if (trials->sites[i] ? !has_site(sites, n, trials->sites[i]) : refill)
			close_at(trials, i);

	while (ret > 0 && trials->nr_fillers < spare)
		ret = add_filler(trials, lookout, where);
	for (i = 0; ret > 0 && i < n; i++)
		if (sites[i]->cpu < nr_cpu_ids &&
		    !has_site(trials->sites, trials->nr_open, sites[i]))
			ret = add_event(trials, lookout, sites[i], NULL);
	return ret;
}

/*
 * A visitor takes what is free at this moment. An event that finds no counter is
 * closed at once, before perf would give it someone else's.
 */
static int fits_beside(struct pmet_trials *trials, const struct pmet_site *where,
		       const struct pmet_site *const *sites, unsigned int n)
{
	bool core = where->event->class == PMET_PMU_CORE;
	int fits = !core || n <= trials->room;
	struct pmet_counter *counter;
	unsigned int i;

	for (i = 0; fits > 0 && i < n; i++) {
		if (sites[i]->cpu >= nr_cpu_ids)
			continue;
		counter = pmet_counter_open(sites[i]->box->pmu, &sites[i]->box->encoding,
					    sites[i]->cpu);
		if (IS_ERR(counter)) {
			fits = counter == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
			break;
		}
		trials->counters[trials->nr_open] = counter;
		trials->sites[trials->nr_open++] = sites[i];
		pmet_counter_enable(counter);
		fits = pmet_counters_scheduled(trials->counters, trials->nr_open);
	}
	pmet_trials_end(trials);
	if (core && fits > 0)
		trials->most_tried = max(trials->most_tried, n);
	return fits;
}

/* For this plan the events do not fit, and another is made soon. */
static int leave_unanswered(struct pmet_trials *trials, int error)
{
	if (error == -ENOMEM)
		return error;
	/* If one no longer opens, the next plan must find that out by itself. */
	if (error != -EAGAIN)
		forget_outdated(0, PMET_ALL_OUTDATED);
	unanswered = true;
	trials->in_doubt = true;
	return 0;
}

/**
 * pmet_trial_fits() - can these be counted at once?
 * @trials: call pmet_trials_end() before turning to another PMU
 * @where: a probed event of the PMU
 * @sites: likewise
 * @n: at most PMET_SET_MAX
 * @spare: how many general counters must be left over; at most PMET_RESERVE_MAX
 *
 * Return: 1, 0 or -ENOMEM. Where nothing will be counted, everything fits.
 */
int pmet_trial_fits(struct pmet_trials *trials, const struct pmet_site *where,
		    const struct pmet_site *const *sites, unsigned int n, unsigned int spare)
{
	struct answer answer = { .lookout = pmu_key(trials, where), .value = -EAGAIN };
	struct pmet_lookout *lookout = pmet_lookout_find(answer.lookout);
	const struct answer *known;
	unsigned int i;

	if (where->cpu >= nr_cpu_ids)
		return 1;
	if (trials->visiting)
		return fits_beside(trials, where, sites, n);

	/* A sum, since the order does not matter. */
	answer.question = pmet_hash_u64(answer.lookout, spare);
	for (i = 0; i < n; i++)
		answer.question += sites[i]->event->hash;

	if (lookout || !recall_answer(answer.question)) {
		lookout = post_lookout(trials, where);
		if (IS_ERR(lookout))
			return leave_unanswered(trials, PTR_ERR(lookout));
		lookout->packed = true;
	}
	known = recall_answer(answer.question);
	if (known) {
		trials->in_doubt |= known->in_doubt;
		return known->value;
	}

	for (i = 0; answer.value == -EAGAIN && i < TRIES; i++)
		answer.value = run_trial(trials, lookout, where, sites, n, spare);
	if (answer.value < 0)
		return leave_unanswered(trials, answer.value);

	answer.in_doubt = !answer.value && pmet_lookout_sees_rivals(lookout);
	lookout->in_doubt |= answer.in_doubt;
	trials->in_doubt |= answer.in_doubt;
	return remember_answer(trials, &answer);
}
