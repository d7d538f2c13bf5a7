// SPDX-License-Identifier: GPL-2.0
/* Edits of the "selected" request, and what it then selects. */
#include <kunit/test.h>

#include "plan/selection.c"

static const char definitions[] =
	"metric ipc = 1; groups default\n"
	"metric IPC = 2\n"
	"metric ghz = 3; groups default\n"
	"metric mlp = 4\n"
	"metric mlp_thread = 5; groups mlp\n";

static const struct edit_row {
	const char *before, *edit;
	const char *after;	/* or the refusal */
	const char *chosen;
} edit_rows[] = {
	{ "default", "mlp_thread", "mlp_thread", "mlp_thread " },
	{ "default", "+IPC", "default,IPC", "ipc IPC ghz " },
	{ "default", "-ghz", "default,-ghz", "ipc " },
	{ "default,-ghz", "+ghz", "default,ghz", "ipc ghz " },
	{ "default,mlp", "-mlp", "default", "ipc ghz " },
	{ "default,mlp", "+default", "default,mlp", "ipc ghz mlp mlp_thread " },
	{ "default", " ghz ,, ghz\tmlp_* ", "ghz,mlp_*", "ghz mlp_thread " },
	{ "default", "GHZ", "GHZ", "ghz " },
	{ "default", "Ipc", "Ipc", "ipc IPC " },
	{ "default", "", "", "" },
	{ "default,gone", NULL, "default", "ipc ghz " },
	{ "default", "+gzh", "no metric or group matches 'gzh'; did you mean 'ghz'?" },
	{ "default", "+ ghz", "a name must follow + or - with no blank between" },
};

static void describe_edit_row(const struct edit_row *row, char *text)
{
	scnprintf(text, KUNIT_PARAM_DESC_SIZE, "%s then %s", row->before, row->edit ?: "tidy");
}

KUNIT_ARRAY_PARAM(edit_rows, edit_rows, describe_edit_row);

static void expect_chosen(struct kunit *test, const char *request, const struct pmet_defs *defs,
			  const char *expected)
{
	struct pmet_choice *choices = pmet_selection_apply(request, defs);
	char chosen[64] = "";
	unsigned int i;
	size_t len = 0;

	KUNIT_ASSERT_NOT_NULL(test, choices);
	for (i = 0; i < pmet_defs_count(defs); i++)
		if (choices[i].rank)
			len += scnprintf(chosen + len, sizeof(chosen) - len, "%s ",
					 pmet_defs_at(defs, i)->name);
	KUNIT_EXPECT_STREQ(test, chosen, expected);
	kvfree(choices);
}

static void edits_give_a_tidy_request(struct kunit *test)
{
	const struct edit_row *row = test->param_value;
	struct pmet_error err;
	struct pmet_defs *defs = pmet_defs_add(NULL, definitions, strlen(definitions), NULL, &err);
	char *request;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, defs);
	request = pmet_selection_edit(row->before, row->edit, defs, &err);
	KUNIT_EXPECT_STREQ(test, IS_ERR(request) ? err.text : request, row->after);
	if (!IS_ERR(request)) {
		expect_chosen(test, request, defs, row->chosen ?: "a refusal");
		kfree(request);
	}
	pmet_defs_put(defs);
}

static struct kunit_case selection_cases[] = {
	KUNIT_CASE_PARAM(edits_give_a_tidy_request, edit_rows_gen_params),
	{}
};

static struct kunit_suite selection_suite = {
	.name = "pmetrics_selection",
	.test_cases = selection_cases,
};

kunit_test_suite(selection_suite);
