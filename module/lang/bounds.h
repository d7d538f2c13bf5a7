/* SPDX-License-Identifier: GPL-2.0 */
/* Limits on definitions. Each is at least four times what perf's own metrics need. */
#ifndef PM_LANG_BOUNDS_H
#define PM_LANG_BOUNDS_H

#define PM_TEXT_MAX		(4 << 20)	/* bytes of one text */
#define PM_FRAMING_MAX		11		/* more, for "begin\n" and "\nend\n" */
#define PM_NAME_MAX		320		/* of a metric, an alarm or a group */
#define PM_EVENT_MAX		1024		/* an event's name, or an event with its terms */
#define PM_ATTRIBUTE_MAX	4000		/* a description, a "for" line and the like */
#define PM_FORMULA_MAX		16384
#define PM_NESTING_MAX		128		/* brackets in brackets */
#define PM_TERMS_MAX		32		/* written in one event */
#define PM_EVENT_DEPTH_MAX	8		/* events defined by events */
#define PM_METRIC_DEPTH_MAX	64		/* metrics that name metrics */
#define PM_WINDOWS_MAX		1000000		/* of an alarm */
#define PM_PROGRAM_MAX		65536		/* operations in a program */

/* Over all the definitions of a set. */
#define PM_METRICS_MAX		32768		/* alarms included */
#define PM_DEFS_MAX		131072
#define PM_VARIANTS_MAX		256		/* of one name, under different "for" lines */
#define PM_EXPRS_MAX		(1 << 20)	/* operands and operators */
#define PM_MEMORY_MAX		(32 << 20)

#endif
