// SPDX-License-Identifier: GPL-2.0
/*
 * Fixed point: arithmetic, then text. It runs in the sampling timer, and operands
 * are nearly always counts or small ratios, so the cost follows the limbs in use.
 */
#include "limb.h"
#include "num.h"

#define LIMBS		3	/* of 64 bits, least significant first */
#define EXPONENT_MAX	100000
#define DOUBLE_BITS	53

/* One copy for all that is in no hurry. */
static noinline_for_stack u64 divide_two_limbs(u64 *rest, u64 low, u64 divisor)
{
	return div_limb(rest, low, divisor);
}

/* Divides the @n limbs of @x in place, and returns the remainder. */
static u64 divide_limbs(u64 *x, int n, u64 divisor)
{
	u64 rest = 0;

	while (n--)
		x[n] = divide_two_limbs(&rest, x[n], divisor);
	return rest;
}

static void increment_limbs(u64 *x, int n)
{
	while (n-- && !++*x)
		x++;
}

u64 pmet_mul_div(u64 a, u64 b, u64 c)
{
	u64 high, low = limb_mul(a, b, c / 2, &high);

	return high < c ? divide_two_limbs(&high, low, c) : U64_MAX;
}

static void negate_limbs(u64 *x)
{
	x[2] = ~x[2] + !(x[1] | x[0]);
	x[1] = ~x[1] + !x[0];
	x[0] = -x[0];
}

/* Stores the magnitude of @n, and returns whether it is negative. */
static bool num_unpack(u64 *magnitude, const struct pmet_num *n)
{
	magnitude[0] = n->frac;
	magnitude[1] = n->lo;
	magnitude[2] = n->hi;
	if (n->hi >= 0)
		return false;
	negate_limbs(magnitude);
	return true;
}

/* The reverse, from LIMBS + 1 limbs, which may overflow. */
static void num_pack(struct pmet_num *n, u64 *magnitude, bool negative)
{
	bool overflow = magnitude[3] || magnitude[2] >> 63;

	if (negative)
		negate_limbs(magnitude);
	*n = (struct pmet_num){ magnitude[0], magnitude[1], magnitude[2] };
	if (overflow || !pmet_num_is_number(n))
		pmet_num_set_special(n, PMET_NUM_OVERFLOW);
}

static void num_add(struct pmet_num *r, const struct pmet_num *a, const struct pmet_num *b,
		    bool subtract)
{
	u64 flip = -(u64)subtract;
	u64 frac = a->frac + (b->frac ^ flip) + subtract;
	u64 carry = subtract ? frac <= a->frac : frac < a->frac;
	u64 lo = a->lo + (b->lo ^ flip) + carry;
	s64 a_hi = a->hi, b_hi = b->hi ^ flip;

	carry = carry ? lo <= a->lo : lo < a->lo;
	*r = (struct pmet_num){ frac, lo, (u64)a_hi + b_hi + carry };
	if (((a_hi ^ r->hi) & (b_hi ^ r->hi)) < 0 || !pmet_num_is_number(r))
		pmet_num_set_special(r, PMET_NUM_OVERFLOW);
}

static noinline_for_stack void num_multiply(struct pmet_num *r, const struct pmet_num *a,
					    const struct pmet_num *b)
{
	/* The lowest limb is dropped, so start it at one half. */
	u64 x[LIMBS], y[LIMBS], product[2 * LIMBS] = { 1ULL << 63 };
	bool negative = num_unpack(x, a) != num_unpack(y, b);
	int i, j;

	for (i = 0; i < LIMBS; i++) {
		u64 carry = 0, low;

		if (!x[i])
			continue;
		for (j = 0; j < LIMBS; j++) {
			low = limb_mul(x[i], y[j], carry, &carry);
			product[i + j] += low;
			carry += product[i + j] < low;
		}
		product[i + LIMBS] = carry;
	}
	product[4] |= product[5];
	num_pack(r, product + 1, negative);
}

/* Shifts left by less than a limb, and returns the bits that leave. */
static u64 shift_left(u64 *x, int n, int shift)
{
	u64 carry = 0, limb;

	for (; n--; x++) {
		limb = *x;
		*x = limb << shift | carry;
		carry = limb >> 1 >> (63 - shift);
	}
	return carry;
}

static u64 add_limbs(u64 *x, const u64 *y, int n)
{
	u64 carry = 0;

	for (; n--; x++, y++) {
		*x += *y + carry;
		carry = carry ? *x <= *y : *x < *y;
	}
	return carry;
}

/*
 * Long division of the @m limbs of @u, which has room for one more, by the @n
 * limbs of @v, whose last is not 0. The quotient is stored in @q, which starts
 * as 0. The remainder, left in @u, and @v are scaled by the shift returned.
 */
static int long_divide(u64 *q, u64 *u, int m, u64 *v, int n)
{
	int shift = 64 - fls64(v[n - 1]), i, j;

	shift_left(v, n, shift);
	u[m] = shift_left(u, m, shift);

	for (j = m - n; j >= 0; j--) {
		u64 *part = u + j, top = part[n], digit = U64_MAX, borrow = 0, low;

		if (top < v[n - 1])
			digit = divide_two_limbs(&top, part[n - 1], v[n - 1]);
		if (!digit)
			continue;
		for (i = 0; i < n; i++) {
			low = limb_mul(digit, v[i], borrow, &borrow);
			borrow += part[i] < low;
			part[i] -= low;
		}
		/* The digit may have been up to 2 too high. */
		for (part[n] -= borrow; part[n]; digit--)
			part[n] += add_limbs(part, v, n);
		q[j] = digit;
	}
	return shift;
}

static int used_limbs(const u64 *x, int n)
{
	while (n && !x[n - 1])
		n--;
	return n;
}

static noinline_for_stack void num_divide(struct pmet_num *r, const struct pmet_num *a,
					  const struct pmet_num *b)
{
	u64 u[LIMBS + 2] = { 0 }, v[LIMBS], q[LIMBS + 1] = { 0 };
	bool negative = num_unpack(u + 1, a) != num_unpack(v, b);
	int n = used_limbs(v, LIMBS), i;
	bool round_up;

	long_divide(q, u, used_limbs(u, LIMBS + 1), v, n);

	/* Is twice the remainder at least the divisor? */
	round_up = shift_left(u, n, 1);
	for (i = n - 1; i && u[i] == v[i]; i--)
		;
	if (round_up || u[i] >= v[i])
		increment_limbs(q, LIMBS + 1);
	num_pack(r, q, negative);
}

/* As in perf, both sides are first cut to integers, and the sign is that of @a. */
static noinline_for_stack void num_modulo(struct pmet_num *r, const struct pmet_num *a,
					  const struct pmet_num *b)
{
	u64 u[LIMBS + 1] = { 0 }, v[LIMBS], q[LIMBS] = { 0 };
	bool negative = num_unpack(u, a);
	int n, shift;

	num_unpack(v, b);
	n = used_limbs(v + 1, LIMBS - 1);
	if (!n) {
		pmet_num_set_special(r, PMET_NUM_NAN);
		return;
	}
	shift = long_divide(q, u + 1, LIMBS - 1, v + 1, n);
	u[0] = 0;
	u[1] = u[1] >> shift | u[2] << 1 << (63 - shift);
	u[2] >>= shift;
	num_pack(r, u, negative);
}

static bool num_less(const struct pmet_num *a, const struct pmet_num *b)
{
	if (a->hi != b->hi)
		return a->hi < b->hi;
	return a->lo != b->lo ? a->lo < b->lo : a->frac < b->frac;
}

/*
 * 1 / 10 * 100 is a few steps above 10. Where such a step would change a result,
 * the fraction is first rounded to the bits that perf's doubles would have.
 */
static void round_as_double(struct pmet_num *r, const struct pmet_num *n)
{
	u64 x[LIMBS + 1] = { 0 }, step;
	bool negative = num_unpack(x, n);
	int spare = (x[1] ? 64 + fls64(x[1]) : fls64(x[0])) - DOUBLE_BITS;

	if (!x[2] && spare > 0) {
		step = 1ULL << (spare < 63 ? spare : 63);
		x[0] += step / 2;
		if (x[0] < step / 2)
			increment_limbs(x + 1, LIMBS - 1);
		x[0] &= -step;
	}
	num_pack(r, x, negative);
}

static noinline_for_stack void apply_stepwise(struct pmet_num *r, const struct pmet_num *a,
					      const struct pmet_num *b, enum pmet_op op)
{
	/* For each comparison, whether it holds if @a is equal, less and greater. */
	static const bool holds[][3] = {
		{ 0, 1, 0 }, { 0, 0, 1 }, { 1, 1, 0 }, { 1, 0, 1 }, { 1, 0, 0 }, { 0, 1, 1 },
	};
	struct pmet_num x, y;

	round_as_double(&x, a);
	round_as_double(&y, b);
	if (op == PMET_OP_MOD)
		num_modulo(r, &x, &y);
	else
		pmet_num_set_u64(r,
				 holds[op - PMET_OP_LESS][num_less(&x, &y) + 2 * num_less(&y, &x)]);
}

static bool is_true(const struct pmet_num *n)
{
	return n->hi > PMET_NUM_OVERFLOW && !pmet_num_is_zero(n);
}

static bool is_tiny(const struct pmet_num *n)
{
	s64 sign = (s64)n->frac >> 63;

	return n->frac + SIX_DIGITS < 2 * SIX_DIGITS && n->lo == (u64)sign && n->hi == sign;
}

void pmet_num_mark_tiny(struct pmet_num *n)
{
	if (n->frac && is_tiny(n))
		n->hi = PMET_NUM_UNDERFLOW;
}

/* @r is tiny. It keeps its sign even if it was rounded to 0. */
static void set_underflow(struct pmet_num *r, bool negative)
{
	if (!r->frac)
		*r = negative ? (struct pmet_num){ U64_MAX, U64_MAX } : (struct pmet_num){ 1 };
	r->hi = PMET_NUM_UNDERFLOW;
}

/* As in x + 1e-18, an underflow does no harm beside a larger number. */
static void apply_underflow(struct pmet_num *r, struct pmet_num a, struct pmet_num b,
			    enum pmet_op op)
{
	bool zero = pmet_num_is_zero(&a) || pmet_num_is_zero(&b), scales = pmet_op_scales(op);

	if (a.hi == PMET_NUM_UNDERFLOW)
		a.hi = a.lo;
	if (b.hi == PMET_NUM_UNDERFLOW)
		b.hi = b.lo;
	pmet_num_apply(r, &a, &b, op);

	if (op >= PMET_OP_MIN) {
		pmet_num_mark_tiny(r);
	} else if (op >= PMET_OP_MOD) {
		if (!zero && is_tiny(&a) && is_tiny(&b))
			pmet_num_set_special(r, PMET_NUM_OVERFLOW);
	} else if (!(scales && zero) && is_tiny(r)) {
		set_underflow(r, (a.hi ^ b.hi) < 0);
	} else if (scales && !zero) {
		pmet_num_set_special(r, PMET_NUM_OVERFLOW);
	}
}

/* An operand is no number. */
static noinline_for_stack void apply_special(struct pmet_num *r, const struct pmet_num *a,
					     const struct pmet_num *b, enum pmet_op op)
{
	if (a->hi >= PMET_NUM_UNDERFLOW && b->hi >= PMET_NUM_UNDERFLOW)
		apply_underflow(r, *a, *b, op);
	else if (op == PMET_OP_RATIO && pmet_num_is_zero(b))
		pmet_num_set_u64(r, 0);
	else if (op == PMET_OP_DIV && pmet_num_is_zero(b))
		pmet_num_set_special(r, PMET_NUM_NAN);
	else if (op == PMET_OP_AND && (pmet_num_is_zero(a) || pmet_num_is_zero(b)))
		pmet_num_set_u64(r, 0);
	else if (op == PMET_OP_OR && (is_true(a) || is_true(b)))
		pmet_num_set_u64(r, 1);
	else if (a->hi == PMET_NUM_OVERFLOW || b->hi == PMET_NUM_OVERFLOW)
		pmet_num_set_special(r, PMET_NUM_OVERFLOW);
	else if (op == PMET_OP_MIN || op == PMET_OP_MAX)
		*r = *b;
	else
		pmet_num_set_special(r, PMET_NUM_NAN);
}

static noinline_for_stack void apply_general(struct pmet_num *r, const struct pmet_num *a,
					     const struct pmet_num *b, enum pmet_op op)
{
	switch (op) {
	case PMET_OP_ADD:
	case PMET_OP_SUB:
		num_add(r, a, b, op == PMET_OP_SUB);
		break;
	case PMET_OP_MUL:
		num_multiply(r, a, b);
		break;
	case PMET_OP_DIV:
	case PMET_OP_RATIO:
		if (pmet_num_is_zero(b))
			pmet_num_set_special(r, op == PMET_OP_DIV ? PMET_NUM_NAN : 0);
		else
			num_divide(r, a, b);
		break;
	case PMET_OP_MOD ... PMET_OP_UNEQUAL:
		apply_stepwise(r, a, b, op);
		break;
	case PMET_OP_MIN:
		*r = num_less(a, b) ? *a : *b;
		break;
	case PMET_OP_MAX:
		*r = num_less(b, a) ? *a : *b;
		break;
	case PMET_OP_AND:
		pmet_num_set_u64(r, is_true(a) && is_true(b));
		break;
	case PMET_OP_OR:
		pmet_num_set_u64(r, is_true(a) || is_true(b));
		break;
	default:
		pmet_num_set_u64(r, is_true(a) != is_true(b));
		break;
	}
}

void pmet_num_apply(struct pmet_num *r, const struct pmet_num *a, const struct pmet_num *b,
		    enum pmet_op op)
{
	struct pmet_num n;

	if (pmet_num_is_number(a) && pmet_num_is_number(b))
		apply_general(&n, a, b, op);
	else
		apply_special(&n, a, b, op);

	/* A tiny operand is 0, or what rounding left of a difference of 0. */
	if (is_tiny(&n) && pmet_op_scales(op) && !is_tiny(a) && !is_tiny(b))
		set_underflow(&n, (a->hi ^ b->hi) < 0);
	*r = n;
}

/* Writes at least @width digits that end at @end, and returns the first. */
static char *put_digits(char *end, u32 value, int width)
{
	while (width-- > 0 || value) {
		*--end = '0' + value % 10;
		value /= 10;
	}
	return end;
}

size_t pmet_num_format_digits(char *buf, const struct pmet_num *n, unsigned int digits)
{
	char text[PMET_NUM_TEXT_MAX], *end = text + sizeof(text), *s;
	unsigned int i, zeros = 0;
	u64 x[LIMBS], decimals, rest;
	u32 one = 1;
	bool negative;

	if (!pmet_num_is_number(n))
		return snprintf(buf, PMET_NUM_TEXT_MAX, "%s",
				pmet_num_is_nan(n) ? "nan" : "overflow");

	negative = num_unpack(x, n);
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
		increment_limbs(x + 1, LIMBS - 1);
	}

	s = put_digits(end, decimals, digits + zeros);
	*--s = '.';
	while (x[2] || x[1] > U32_MAX)
		s = put_digits(s, divide_limbs(x + 1, LIMBS - 1, PMET_BILLION), 9);
	s = put_digits(s, x[1], 1);
	if (negative)
		*--s = '-';

	memcpy(buf, s, end - s);
	buf[end - s] = '\0';
	return end - s;
}

static unsigned int digit_value(char c)
{
	if (pmet_is_digit(c))
		return c - '0';
	return pmet_is_letter(c) ? pmet_lower(c) - 'a' + 10 : 16;
}

static bool is_hex(const char *s, const char *end)
{
	return end - s > 2 && s[0] == '0' && pmet_lower(s[1]) == 'x' && digit_value(s[2]) < 16;
}

const char *pmet_parse_u64(u64 *value, const char *s, const char *end)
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

	if (end - s < 2 || pmet_lower(*s) != 'e')
		return s;
	if (*p == '-' || *p == '+')
		p++;
	if (p == end || !pmet_is_digit(*p))
		return s;
	for (; p < end && pmet_is_digit(*p); p++)
		if (value < EXPONENT_MAX)
			value = value * 10 + *p - '0';
	*exponent += s[1] == '-' ? -value : value;
	return p;
}

const char *pmet_num_parse(struct pmet_num *n, const char *s, const char *end)
{
	/* The digits gather as an integer, above an empty fraction. */
	u64 x[LIMBS + 1] = { 0 }, dropped = 0;
	bool point = false;
	int exponent = 0;
	const char *p;

	pmet_num_set_u64(n, 0);
	if (is_hex(s, end))
		return pmet_parse_u64(&n->lo, s, end);

	for (p = s; p < end; p++) {
		if (pmet_is_digit(*p))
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
		dropped = divide_limbs(x, LIMBS + 1, 10);
	if (dropped >= 5)
		increment_limbs(x, LIMBS + 1);

	num_pack(n, x, false);
	return pmet_num_is_number(n) && !pmet_num_is_zero(n) ? p : NULL;
}
