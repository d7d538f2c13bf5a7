// SPDX-License-Identifier: GPL-2.0
/*
 * Gives standard input to the fuzzer's target again and again, failing each of
 * lang/'s allocations in turn, and prints how many there are. Link it with
 * --wrap=calloc.
 */
#include <stdio.h>

#include "../../fuzz/fuzz.h"

void *__real_calloc(size_t n, size_t size);
void *__wrap_calloc(size_t n, size_t size);

static unsigned long calls, doomed;

void *__wrap_calloc(size_t n, size_t size)
{
	return ++calls == doomed ? NULL : __real_calloc(n, size);
}

int main(void)
{
	static uint8_t input[65536];
	size_t size = fread(input, 1, sizeof(input), stdin);

	do {
		calls = 0;
		doomed++;
		LLVMFuzzerTestOneInput(input, size);
	} while (calls >= doomed);
	printf("%lu\n", calls);
	return 0;
}
