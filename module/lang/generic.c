// SPDX-License-Identifier: GPL-2.0
/* perf's names for the events that the kernel defines on every machine. */
#include "event.h"

/* The ABI of linux/perf_event.h, which not every libc comes with. */
enum { TYPE_HARDWARE = 0, TYPE_SOFTWARE = 1, TYPE_CACHE = 3 };

const char pmet_generic_names[] =
	"cycles\0cpu-cycles\0instructions\0cache-references\0cache-misses\0"
	"branches\0branch-instructions\0branch-misses\0bus-cycles\0"
	"stalled-cycles-frontend\0idle-cycles-frontend\0"
	"stalled-cycles-backend\0idle-cycles-backend\0ref-cycles\0"
	"cpu-clock\0task-clock\0page-faults\0faults\0context-switches\0cs\0"
	"cpu-migrations\0migrations\0minor-faults\0major-faults\0"
	"alignment-faults\0emulation-faults\0cgroup-switches\0"
	"L1-dcache-loads\0L1-dcache-load-misses\0L1-icache-load-misses\0"
	"LLC-loads\0LLC-load-misses\0dTLB-load-misses\0iTLB-load-misses\0";

/* The configs of the names above, in order. Cache events are parsed instead. */
static const u8 hardware_configs[] = { 0, 0, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 8, 9 };
static const u8 software_configs[] = { 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 11 };

/* Words for each value of a field, from 0 up: a blank parts synonyms, '|' values. */
static const char caches[] =
	"L1-dcache l1-d l1d L1-data|L1-icache l1-i l1i L1-instruction|LLC L2|dTLB d-tlb Data-TLB|iTLB i-tlb Instruction-TLB|branch branches bpu btb bpc|node";
static const char operations[] =
	"load loads read|store stores write|prefetch prefetches speculative-read speculative-load";
static const char results[] = "refs Reference ops access|misses miss";

/* If *@name starts with one of @words, moves past it and returns its value. Else -1. */
static int take_word(const char **name, const char *words)
{
	int value = 0;

	for (;;) {
		size_t len = strcspn(words, " |");

		if (!strncasecmp(*name, words, len) && (!(*name)[len] || (*name)[len] == '-')) {
			*name += len;
			return value;
		}
		if (!words[len])
			return -1;
		value += words[len] == '|';
		words += len + 1;
	}
}

static bool cache_event(const char *name, u64 *config)
{
	int cache = take_word(&name, caches), operation = -1, result = -1;

	if (cache < 0 || !*name)
		return false;
	while (*name) {
		const char *word = ++name;

		if (operation < 0)
			operation = take_word(&name, operations);
		if (name == word && result < 0)
			result = take_word(&name, results);
		if (name == word)
			return false;
	}
	*config = cache | (operation > 0 ? operation << 8 : 0) | (result > 0 ? result << 16 : 0);
	return true;
}

bool pmet_generic_event(const char *name, u32 *type, u64 *config)
{
	const unsigned int nr_hardware = ARRAY_SIZE(hardware_configs);
	const char *known = pmet_generic_names;
	unsigned int i;

	/* These are most of what a plan asks about, and the search below is slow. */
	if (strchr(name, '_') || !strcmp(name, "cpu"))
		return false;
	for (i = 0; i < nr_hardware + ARRAY_SIZE(software_configs); i++) {
		if (!strcasecmp(name, known)) {
			*type = i < nr_hardware ? TYPE_HARDWARE : TYPE_SOFTWARE;
			*config = i < nr_hardware ? hardware_configs[i] :
						    software_configs[i - nr_hardware];
			return true;
		}
		known += strlen(known) + 1;
	}
	if (!cache_event(name, config))
		return false;
	*type = TYPE_CACHE;
	return true;
}

bool pmet_builtin_event(const char *name)
{
	u64 config;
	u32 type;

	return !strcasecmp(name, "tsc") || pmet_generic_event(name, &type, &config);
}
