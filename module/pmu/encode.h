/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_ENCODE_H
#define PM_PMU_ENCODE_H

#include "lang/error.h"
#include "lang/event.h"
#include "pmu/pmu.h"

#define PM_CONFIG_WORDS		5
#define PM_ENCODING_TEXT_MAX	224

/**
 * struct pm_encoding - the parts of a perf_event_attr that say what is counted
 * @type: the PMU, or a class of generic events
 * @exclude: PM_MOD_* bits for what is left out
 * @config: config to config4
 */
struct pm_encoding {
	u32 type;
	u32 exclude;
	u64 config[PM_CONFIG_WORDS];
};

int pm_encode(struct pm_encoding *encoding, const struct pm_pmu *pmu,
	      const struct pm_event_spec *spec, struct pm_error *why);
void pm_encode_hardware(struct pm_encoding *encoding, const struct pm_pmu *pmu, u64 id);
bool pm_encoding_is_generic(const struct pm_encoding *encoding);
bool pm_encoding_is(const struct pm_encoding *encoding, const struct pm_pmu *pmu, const char *name);
const char *pm_encoding_excludes(const struct pm_encoding *encoding, const struct pm_pmu *pmu);
size_t pm_encoding_print(char *buf, size_t size, const struct pm_encoding *encoding,
			 const struct pm_pmu *pmu);

#endif
