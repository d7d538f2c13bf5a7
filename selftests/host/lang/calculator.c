// SPDX-License-Identifier: GPL-2.0
/*
 * Answers questions about fixed point, one a line. Numbers are 48 hex digits:
 *
 *	apply OP A B | format DIGITS A | parse TEXT | muldiv A B C
 */
#include "lang/limb.h"
#include "lang/num.h"

static struct pmet_num read_number(void)
{
	struct pmet_num n;
	u64 hi;

	if (scanf(" %16llx%16llx%16llx", &hi, &n.lo, &n.frac) != 3)
		exit(1);
	n.hi = hi;
	return n;
}

static u64 read_integer(void)
{
	u64 value;

	if (scanf("%llu", &value) != 1)
		exit(1);
	return value;
}

static void print_number(const struct pmet_num *n)
{
	printf("%016llx%016llx%016llx\n", (u64)n->hi, n->lo, n->frac);
}

int main(void)
{
	char word[256], text[PMET_NUM_TEXT_MAX];
	struct pmet_num a, b, general, *result;
	u64 x, y;

	while (scanf("%255s", word) == 1) {
		if (!strcmp(word, "apply")) {
			x = read_integer();
			a = read_number();
			b = read_number();
			pmet_num_apply(&general, &a, &b, x);
			/* Programs reuse either operand's place for the result. */
			result = a.lo & 1 ? &a : &b;
			if (!apply_quickly(result, &a, &b, x))
				pmet_num_apply(result, &a, &b, x);
			if (memcmp(result, &general, sizeof(general)))
				abort();
			print_number(result);
		} else if (!strcmp(word, "format")) {
			x = read_integer();
			a = read_number();
			pmet_num_format_digits(text, &a, x);
			puts(text);
		} else if (!strcmp(word, "parse") && scanf("%255s", word) == 1) {
			if (pmet_num_parse(&a, word, word + strlen(word)) == word + strlen(word))
				print_number(&a);
			else
				puts("refused");
		} else {
			x = read_integer();
			y = read_integer();
			printf("%llu\n", pmet_mul_div(x, y, read_integer()));
		}
	}
	return 0;
}
