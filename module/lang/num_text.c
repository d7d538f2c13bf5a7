// SPDX-License-Identifier: GPL-2.0
/* Fixed point to and from text. */
#include "limb.h"

#define BILLION		1000000000U
#define EXPONENT_MAX	100000

/* Writes at least @width digits that end at @end, and returns the first. */
static char *put_digits(char *end, u32 value, int width)
{
	while (width-- > 0 || value) {
		*--end = '0' + value % 10;
		value /= 10;
	}
	return end;
}

size_t pm_num_format_digits(char *buf, const struct pm_num *n, unsigned int digits)
{
	char text[PM_NUM_TEXT_MAX], *end = text + sizeof(text), *s;
	unsigned int i, zeros = 0;
	u64 x[LIMBS], decimals, rest;
	u32 one = 1;
	bool negative;

	if (!pm_num_is_number(n))
		return snprintf(buf, PM_NUM_TEXT_MAX, "%s", pm_num_is_nan(n) ? "nan" : "overflow");

	negative = pm_num_unpack(x, n);
	if (x[0] && !(x[1] | x[2]))
		for (; x[0] <= U64_MAX / 10; zeros++)
			x[0] *= 10;
	for (i = 0; i < digits; i++)
		one *= 10;

	/* Ties go to even, as in printf() and so in perf. */
	rest = limb_mul(x[0], one, 0, &decimals);
	decimals += (rest | (decimals & 1)) > 1ULL << 63;
	if (decimals == one && zeros) {
		decimals = one / 10;
		zeros--;
	} else if (decimals == one) {
		decimals = 0;
		pm_limbs_increment(x + 1, LIMBS - 1);
	}

	s = put_digits(end, decimals, digits + zeros);
	*--s = '.';
	while (x[2] || x[1] > U32_MAX)
		s = put_digits(s, pm_limbs_div(x + 1, LIMBS - 1, BILLION), 9);
	s = put_digits(s, x[1], 1);
	if (negative)
		*--s = '-';

	memcpy(buf, s, end - s);
	buf[end - s] = '\0';
	return end - s;
}

static unsigned int digit_value(char c)
{
	if (pm_is_digit(c))
		return c - '0';
	return pm_is_letter(c) ? pm_lower(c) - 'a' + 10 : 16;
}

static bool is_hex(const char *s, const char *end)
{
	return end - s > 2 && s[0] == '0' && pm_lower(s[1]) == 'x' && digit_value(s[2]) < 16;
}

const char *pm_parse_u64(u64 *value, const char *s, const char *end)
{
	unsigned int base = 10;
	u64 overflow;

	if (is_hex(s, end)) {
		base = 16;
		s += 2;
	}
	for (*value = 0; s < end && digit_value(*s) < base; s++) {
		*value = limb_mul(*value, base, digit_value(*s), &overflow);
		if (overflow)
			return NULL;
	}
	return s;
}

/* Appends a digit to an integer of LIMBS limbs, unless it is nearly full. */
static bool push_digit(u64 *x, u64 digit)
{
	int i;

	if (x[LIMBS - 1] >> 60)
		return false;
	for (i = 0; i < LIMBS; i++)
		x[i] = limb_mul(x[i], 10, digit, &digit);
	return true;
}

static const char *parse_exponent(int *exponent, const char *s, const char *end)
{
	const char *p = s + 1;
	int value = 0;

	if (end - s < 2 || pm_lower(*s) != 'e')
		return s;
	if (*p == '-' || *p == '+')
		p++;
	if (p == end || !pm_is_digit(*p))
		return s;
	for (; p < end && pm_is_digit(*p); p++)
		if (value < EXPONENT_MAX)
			value = value * 10 + *p - '0';
	*exponent += s[1] == '-' ? -value : value;
	return p;
}

const char *pm_num_parse(struct pm_num *n, const char *s, const char *end)
{
	/* The digits gather as an integer, above an empty fraction. */
	u64 x[LIMBS + 1] = { 0 }, dropped = 0;
	bool point = false;
	int exponent = 0;
	const char *p;

	pm_num_set_u64(n, 0);
	if (is_hex(s, end))
		return pm_parse_u64(&n->lo, s, end);

	for (p = s; p < end; p++) {
		if (pm_is_digit(*p))
			exponent += !push_digit(x + 1, *p - '0') - point;
		else if (*p == '.' && !point)
			point = true;
		else
			break;
	}
	if (p - s == point)
		return s;
	p = parse_exponent(&exponent, p, end);
	if (!(x[1] | x[2] | x[3]))
		return p;

	for (; exponent > 0; exponent--)
		if (!push_digit(x + 1, 0))
			return NULL;
	if (exponent < -80)
		return NULL;
	for (; exponent < 0; exponent++)
		dropped = pm_limbs_div(x, LIMBS + 1, 10);
	if (dropped >= 5)
		pm_limbs_increment(x, LIMBS + 1);

	pm_num_pack(n, x, false);
	return pm_num_is_number(n) && !pm_num_is_zero(n) ? p : NULL;
}
