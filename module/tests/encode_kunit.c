// SPDX-License-Identifier: GPL-2.0
/* From terms and modifiers to bits, on made-up PMUs, and from a PMU's name to its boxes. */
#include <kunit/test.h>

#include "pmu/encode.c"
#include "pmu/event.c"

static const struct pmet_pmu_file formats[] = {
	{ &formats[1], "event", "config:0-7,32-35" },
	{ &formats[2], "umask", "config:8-15" },
	{ &formats[3], "edge", "config:18" },
	{ NULL, "ldlat", "config1:0-15" },
};

static const struct pmet_pmu_file aliases[] = {
	{ &aliases[1], "loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ &aliases[2], "port", "event=0x10,umask=?" },
	{ &aliases[3], "margin", "event=0x7" },
	{ &aliases[4], "margin.snapshot", "1" },
	{ NULL, "cpu-cycles", "event=0x3c" },
};

static const struct pmet_pmu core = {
	.name = "cpu", .type = PERF_TYPE_RAW, .class = PMET_PMU_CORE,
	.formats = formats, .aliases = aliases,
};

static const struct pmet_pmu atom = {
	.name = "cpu_atom", .type = 10, .class = PMET_PMU_CORE,
	.cpus = cpu_possible_mask, .extended_type = true,
};

static const struct pmet_pmu unfiltered = {
	.name = "old", .type = 8, .class = PMET_PMU_CORE, .formats = formats, .no_exclude = true,
};

#define BARE(name)	{ name, 0, true }

static const struct encode_row {
	const struct pmet_pmu *pmu;
	struct pmet_term terms[2];
	unsigned int modifiers;
	const char *out;	/* the encoding, or the refusal */
} encode_rows[] = {
	{ &core, { { "event", 0x1c1 }, { "UMASK", 2 } }, 0, "cpu/config=0x1000002c1/H" },
	{ &core, { BARE("edge") }, 0, "cpu/config=0x40000/H" },
	{ &core, { BARE("LOADS") }, 0, "cpu/config=0x1cd,config1=0x3/H" },
	{ &core, { BARE("loads"), { "umask", 0x80 } }, 0, "cpu/config=0x80cd,config1=0x3/H" },
	{ &core, { BARE("port"), { "umask", 4 } }, 0, "cpu/config=0x410/H" },
	{ &core, { { "config2", 9 }, { "period", 1 } }, 0, "cpu/config=0x0,config2=0x9/H" },
	{ &core, { { "event", 0xc0 }, { "config", 0x200 } }, 0, "cpu/config=0x2c0/H" },
	{ &core, { { "config1", 1 }, { "config1", 2 } }, 0, "cpu/config=0x0,config1=0x2/H" },
	{ &core, { BARE("r1a8") }, 0, "cpu/config=0x1a8/H" },
	{ &core, { BARE("instructions") }, PMET_MOD_USER, "hardware/config=0x1/uH" },
	{ &core, { BARE("cycles") }, PMET_MOD_GUEST, "hardware/config=0x0/G" },
	{ &core, { BARE("cycles") }, PMET_MOD_GUEST | PMET_MOD_HOST, "hardware/config=0x0/" },
	{ &core, { BARE("cycles") }, PMET_MOD_KERNEL | PMET_MOD_HOST | PMET_MOD_HV,
	  "hardware/config=0x0/kHh" },
	{ &core, { BARE("cycles"), BARE("edge") }, 0, "cpu/config=0x4003c/H" },
	{ &atom, { BARE("instructions") }, 0, "hardware/config=0xa00000001/H" },
	{ &unfiltered, { { "event", 1 } }, 0, "old/config=0x1/" },
	{ &unfiltered, { { "event", 1 } }, PMET_MOD_USER, "old cannot filter as e asks" },
	{ &core, { { "umask", 0x100 } }, 0, "umask=0x100 in e is too wide for cpu (config:8-15)" },
	{ &core, { { "cmask", 1 } }, 0, "cpu has no field cmask, which e sets" },
	{ &core, { BARE("stores") }, 0, "cpu has no event stores" },
	{ &core, { BARE("port") }, 0, "e needs a value for umask" },
	{ &core, { BARE("margin") }, 0, "e is a gauge, not a count" },
};

static void describe_encode_row(const struct encode_row *row, char *text)
{
	strscpy(text, row->out, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(encode_rows, encode_rows, describe_encode_row);

static void events_are_encoded_or_refused(struct kunit *test)
{
	const struct encode_row *row = test->param_value;
	const struct pmet_event_spec spec = {
		.label = "e",
		.pmu = row->pmu->name,
		.terms = row->terms,
		.nr_terms = row->terms[1].name ? 2 : 1,
		.modifiers = row->modifiers,
	};
	struct pmet_encoding encoding;
	struct pmet_error out;

	if (!pmet_encode(&encoding, row->pmu, &spec, &out))
		pmet_encoding_print(out.text, sizeof(out.text), &encoding, row->pmu);
	KUNIT_EXPECT_STREQ(test, out.text, row->out);
}

static void a_name_matches_its_boxes_and_no_others(struct kunit *test)
{
	static const struct {
		const char *wanted, *name;
		bool matches;
	} rows[] = {
		{ "uncore_imc", "uncore_imc_11", true },
		{ "imc", "uncore_imc_0", true },
		{ "imc", "uncore_imc", true },
		{ "imx8_ddr", "imx8_ddr0", true },
		{ "ali_drw", "ali_drw_a7080", true },
		{ "hisi_sccl*_ddrc*", "hisi_sccl3_ddrc1", true },
		{ "imc", "uncore_imc_free_running_0", false },
		{ "uncore_cha_1", "uncore_cha_10", false },
		{ "amd", "amd_df", false },
		{ "cpu", "cpu_core", false },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct pmet_pmu pmu = { .name = rows[i].name };

		KUNIT_EXPECT_EQ_MSG(test, is_named(&pmu, rows[i].wanted), rows[i].matches,
				    "%s against %s", rows[i].wanted, rows[i].name);
	}
}

static struct kunit_case encode_cases[] = {
	KUNIT_CASE_PARAM(events_are_encoded_or_refused, encode_rows_gen_params),
	KUNIT_CASE(a_name_matches_its_boxes_and_no_others),
	{}
};

static struct kunit_suite encode_suite = {
	.name = "pmetrics_encode",
	.test_cases = encode_cases,
};

kunit_test_suite(encode_suite);
