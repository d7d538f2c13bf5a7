// SPDX-License-Identifier: GPL-2.0
/* Packing, on a made-up PMU whose events are letters. */
#include <kunit/test.h>

/* The other suites may bring the real ones. */
#define pmet_pack		pack_under_test
#define pmet_trial_fits		fits_made_up_pmu
#define pmet_trials_end		end_made_up_trials
#define pmet_pmu_family_len	made_up_family_len
#define pmet_encoding_is	made_up_encoding_is

#include "plan/pack.c"

#define METRICS_MAX	8

/*
 * 'c' is cycles and 'i' instructions, and each has a fixed counter. 'x', 'y' and
 * 'z' share one general counter. In @metrics, a leading '+' means the one group.
 * @sets gives the set of each input: 0 is steady, and '-' none.
 */
static const struct pack_row {
	const char *claim;
	unsigned int general, reserve;
	bool watchdog;
	const char *metrics, *sets;
} pack_rows[] = {
	{ "what fits does not rotate", 6, 2, false, "ab de", "00 00" },
	{ "the reserve stays free", 6, 3, false, "ab de", "11 22" },
	{ "an event that two share is counted once", 5, 2, false, "ab ad", "00 00" },
	{ "a metric joins the set that it adds least to", 3, 0, false, "ab de ef", "11 22 22" },
	{ "a group stays together", 3, 0, false, "ab +d +e", "11 2 2" },
	{ "without it, a set is filled up", 3, 0, false, "ab d e", "11 1 2" },
	{ "a metric that fits no set is spread", 2, 0, false, "abd", "112" },
	{ "constraints are heeded", 4, 0, false, "x y a", "1 2 1" },
	{ "with no counter left there is no set", 2, 2, false, "a", "-" },
	{ "but fixed counters are still there", 2, 2, false, "a ic", "- 00" },
	{ "fixed counters never rotate", 2, 0, false, "ab ic de", "11 00 22" },
	{ "they are read with the set that needs them", 2, 0, false, "ab di", "11 22" },
	{ "cycles stay on beside the watchdog", 2, 0, true, "ic a b", "00 1 2" },
	{ "unless a metric needs their counter", 2, 0, true, "ic ab", "11 22" },
};

static const struct pack_row *machine;

int pmet_trial_fits(struct pmet_trials *trials, const struct pmet_site *where,
		    const struct pmet_site *const *sites, unsigned int n, unsigned int spare)
{
	unsigned int general = spare, constrained = 0;
	char name;

	while (n--) {
		name = sites[n]->event->label[0];
		general += name != 'i' && (name != 'c' || machine->watchdog);
		constrained += name >= 'x';
	}
	return general <= machine->general && constrained <= 1;
}

void pmet_trials_end(struct pmet_trials *trials)
{
}

size_t pmet_pmu_family_len(const char *name)
{
	return strlen(name);
}

bool pmet_encoding_is(const struct pmet_encoding *encoding, const struct pmet_pmu *pmu,
		      const char *name)
{
	return encoding->config[0] == name[0];
}

struct pack_rig {
	struct pmet_build build;
	struct pmet_plan plan;
	struct pmet_pmu pmu;
	struct pmet_event_draft events[26];
	struct pmet_box boxes[26];
	struct pmet_metric *queue[METRICS_MAX];
	struct {
		struct pmet_metric metric;
		struct pmet_def def;
		struct pmet_variant variant;
		struct pmet_program program;
		struct pmet_input inputs[4];
	} metrics[METRICS_MAX];
};

static const char *add_metric(struct pack_rig *rig, const char *text)
{
	static const char *const groups[] = { "group" };
	typeof(rig->metrics[0]) *new = &rig->metrics[rig->build.nr_queued];

	new->def = (struct pmet_def){ .groups = groups, .nr_groups = *text == '+' };
	new->variant = (struct pmet_variant){ .program = &new->program, .inputs = new->inputs };
	new->metric = (struct pmet_metric){ .def = &new->def, .variants = &new->variant };
	rig->queue[rig->build.nr_queued++] = &new->metric;

	for (text += *text == '+'; *text && *text != ' '; text++) {
		struct pmet_event_draft *draft = &rig->events[*text - 'a'];
		struct pmet_box *box = &rig->boxes[*text - 'a'];

		*box = (struct pmet_box){ .pmu = &rig->pmu, .encoding.config = { *text } };
		draft->event = (struct pmet_event){ .label = text, .boxes = box,
						    .class = PMET_PMU_CORE };
		draft->site.event = &draft->event;
		new->inputs[new->program.nr_inputs++] =
			(struct pmet_input){ &draft->event, PMET_NO_SET };
	}
	return skip_spaces(text);
}

static void events_get_these_sets(struct kunit *test)
{
	struct pack_rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	const struct pmet_input *input;
	char sets[64], *next = sets;
	const char *text;
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, rig);
	machine = test->param_value;
	rig->pmu.name = "cpu";
	rig->plan.machine.nr_kinds = 1;
	rig->plan.config.reserve = machine->reserve;
	rig->build.plan = &rig->plan;
	rig->build.queue = rig->queue;
	for (text = machine->metrics; *text;)
		text = add_metric(rig, text);

	KUNIT_EXPECT_EQ(test, pmet_pack(&rig->build), 0);
	for (i = 0; i < rig->build.nr_queued; i++) {
		pmet_for_each_input(input, &rig->metrics[i].variant)
			*next++ = input->set == PMET_NO_SET ? '-' : '0' + input->set;
		*next++ = ' ';
	}
	next[-1] = '\0';
	KUNIT_EXPECT_STREQ(test, sets, machine->sets);
	pmet_arena_free(&rig->build.scratch);
	pmet_arena_free(&rig->plan.arena);
}

static void describe_pack_row(const struct pack_row *row, char *description)
{
	strscpy(description, row->claim, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(pack, pack_rows, describe_pack_row);

static struct kunit_case pack_cases[] = {
	KUNIT_CASE_PARAM(events_get_these_sets, pack_gen_params),
	{}
};

static struct kunit_suite pack_suite = {
	.name = "pmetrics_pack",
	.test_cases = pack_cases,
};

kunit_test_suite(pack_suite);
