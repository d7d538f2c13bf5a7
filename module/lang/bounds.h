/* SPDX-License-Identifier: GPL-2.0 */
/* Limits on definitions. Each is at least four times what perf's own metrics need. */
#ifndef PMET_LANG_BOUNDS_H
#define PMET_LANG_BOUNDS_H

#define PMET_TEXT_MAX		(4 << 20)	/* bytes of one text */
#define PMET_FRAMING_MAX	11		/* more, for "begin\n" and "\nend\n" */
#define PMET_NAME_MAX		320		/* of a metric, an alarm or a group */
#define PMET_EVENT_MAX		1024		/* an event's name, or an event with its terms */
#define PMET_ATTRIBUTE_MAX	4000		/* a description, a "for" line and the like */
#define PMET_PATH_MAX		4096		/* of a cgroup */
#define PMET_FORMULA_MAX	16384
#define PMET_NESTING_MAX	128		/* brackets in brackets */
#define PMET_TERMS_MAX		32		/* written in one event */
#define PMET_EVENT_DEPTH_MAX	8		/* events defined by events */
#define PMET_METRIC_DEPTH_MAX	64		/* metrics that name metrics */
#define PMET_WINDOWS_MAX	1000000		/* of an alarm */
#define PMET_PROGRAM_MAX	65536		/* operations in a program */

/* Over all the definitions of a set. */
#define PMET_METRICS_MAX	32768		/* alarms included */
#define PMET_SCOPES_MAX		1024
#define PMET_DEFS_MAX		131072
#define PMET_VARIANTS_MAX	256		/* of one name, under different "for" lines */
#define PMET_EXPRS_MAX		(1 << 20)	/* operands and operators */
#define PMET_MEMORY_MAX		(32 << 20)

#endif
