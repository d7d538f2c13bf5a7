// SPDX-License-Identifier: GPL-2.0
/* Fixed point as the kernel builds it. selftests/host/test_num.py has the random operands. */
#include <kunit/test.h>
#include <linux/module.h>

#include "lang/num.h"

#define HALF	BIT_ULL(63)

static const struct operation {
	const char *claim;
	enum pmet_op op;
	struct pmet_num a, b, result;
} operations[] = {
	{ "a carry crosses both limbs", PMET_OP_ADD,
	  { U64_MAX, U64_MAX }, { 1 }, { 0, 0, 1 } },
	{ "a borrow crosses both limbs", PMET_OP_SUB,
	  { 0 }, { 1 }, { U64_MAX, U64_MAX, -1 } },
	{ "a sum overflows", PMET_OP_ADD,
	  { 0, 0, S64_MAX }, { 0, 0, 1 }, { 0, 0, PMET_NUM_OVERFLOW } },
	{ "a difference never becomes NaN", PMET_OP_SUB,
	  { 0, 0, S64_MIN + 3 }, { 0, 0, 3 }, { 0, 0, PMET_NUM_OVERFLOW } },
	{ "a product of counts needs the top limb", PMET_OP_MUL,
	  { 0, U64_MAX }, { 0, 4 }, { 0, U64_MAX - 3, 3 } },
	{ "a product overflows", PMET_OP_MUL,
	  { 0, U64_MAX }, { 0, U64_MAX }, { 0, 0, PMET_NUM_OVERFLOW } },
	{ "-1.5 times 0.5 is -0.75", PMET_OP_MUL,
	  { HALF, U64_MAX - 1, -1 }, { HALF }, { HALF / 2, U64_MAX, -1 } },
	{ "a third is rounded down", PMET_OP_DIV,
	  { 0, 1 }, { 0, 3 }, { 0x5555555555555555 } },
	{ "two thirds are rounded up", PMET_OP_DIV,
	  { 0, 2 }, { 0, 3 }, { 0xaaaaaaaaaaaaaaab } },
	{ "a divisor may pass 32 bits", PMET_OP_DIV,
	  { 0, 2ULL << 40 }, { 0, 3ULL << 40 }, { 0xaaaaaaaaaaaaaaab } },
	{ "a divisor may use every limb", PMET_OP_DIV,
	  { 3, 3, 3 }, { 2, 2, 2 }, { HALF, 1 } },
	{ "a quotient overflows", PMET_OP_DIV,
	  { 0, HALF }, { 1 }, { 0, 0, PMET_NUM_OVERFLOW } },
	{ "a remainder may be wide", PMET_OP_MOD,
	  { HALF, 7, 5 }, { 1, 1, 2 }, { 0, 5, 1 } },
	{ "min passes an overflow on", PMET_OP_MIN,
	  { 0, 0, PMET_NUM_OVERFLOW }, { 0, 1 }, { 0, 0, PMET_NUM_OVERFLOW } },
};

KUNIT_ARRAY_PARAM_DESC(operation, operations, claim);

static void operations_are_exact(struct kunit *test)
{
	const struct operation *row = test->param_value;
	struct pmet_num result = row->a;

	pmet_num_apply(&result, &result, &row->b, row->op);
	KUNIT_EXPECT_MEMEQ(test, &result, &row->result, sizeof(result));
}

static const struct rendering {
	const char *in, *out;
} renderings[] = {
	{ "0", "0.000000" },
	{ "37.5", "37.500000" },
	{ "-0.5", "-0.500000" },
	{ "3.25e-9", "0.00000000325000" },
	{ "0.1", "0.100000" },
	{ "0.05", "0.0500000" },
	{ "0.09999996", "0.100000" },
	{ "0.9999996", "1.000000" },
	{ "0.5078125", "0.507812" },
	{ "1E+3", "1000.000000" },
	{ "0x10", "16.000000" },
	{ "18446744073709551615.9999999", "18446744073709551616.000000" },
	{ "-1.7e38", "-170000000000000000000000000000000000000.000000" },
};

KUNIT_ARRAY_PARAM_DESC(rendering, renderings, in);

static void values_have_six_significant_digits(struct kunit *test)
{
	const struct rendering *row = test->param_value;
	const char *end = row->in + strlen(row->in);
	bool negative = row->in[0] == '-';
	char text[PMET_NUM_TEXT_MAX];
	struct pmet_num n;

	KUNIT_ASSERT_PTR_EQ(test, pmet_num_parse(&n, row->in + negative, end), end);
	if (negative)
		pmet_num_apply(&n, &(struct pmet_num){ 0 }, &n, PMET_OP_SUB);
	KUNIT_EXPECT_EQ(test, pmet_num_format(text, &n), strlen(row->out));
	KUNIT_EXPECT_STREQ(test, text, row->out);
}

static void scaling_does_not_overflow(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pmet_mul_div(4000000000, 10000000000, 5000000000), 8000000000);
	KUNIT_EXPECT_EQ(test, pmet_mul_div(U64_MAX, U64_MAX - 1, U64_MAX), U64_MAX - 1);
	KUNIT_EXPECT_EQ(test, pmet_mul_div(5, 1, 3), 2);
	KUNIT_EXPECT_EQ(test, pmet_mul_div(U64_MAX, 3, 2), U64_MAX);
	KUNIT_EXPECT_EQ(test, pmet_mul_div(1, 1, 0), U64_MAX);
}

static struct kunit_case num_cases[] = {
	KUNIT_CASE_PARAM(operations_are_exact, operation_gen_params),
	KUNIT_CASE_PARAM(values_have_six_significant_digits, rendering_gen_params),
	KUNIT_CASE(scaling_does_not_overflow),
	{ }
};

static struct kunit_suite num_suite = {
	.name = "pmetrics_num",
	.test_cases = num_cases,
};

kunit_test_suite(num_suite);

MODULE_DESCRIPTION("KUnit tests of pmetrics");
MODULE_LICENSE("GPL");
