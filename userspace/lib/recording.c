// SPDX-License-Identifier: GPL-2.0
#include "../../uapi/pmetrics.h"
#include "lang/glob.h"
#include "lib/name_table.h"
#include "lib/recording.h"

#define UNTIMED		U64_MAX		/* without -I, or its summary */
#define NS_PER_SECOND	1000000000
#define LEVEL_TASKS	(PMETRICS_SCOPE_NAMED + 1)
#define COLUMNS_MAX	16384

struct column {
	const char *name;
	struct spelling spelling;
	const char *unit;	/* to which perf scaled it by a factor that we do not know */
	bool supported;
	size_t nr_rows;		/* that have it */
	struct cell *cell;	/* in the current row, or NULL */
};

struct cell {
	struct pmet_num count;
	u64 time_ns, runtime_ns;
	u32 place, column, cpus, line;
	u32 clash;		/* the line of a second count that disagrees */
	bool counted;
	bool scaled;		/* up, from a part of the time */
	bool coarse;		/* perf printed fewer than three digits */
};

/* Some columns, which are added up. */
struct input {
	struct column **columns;
	size_t count;
	bool boxes;
};

static struct name_table place_names, column_names;
static struct column *columns;
static struct cell *cells;
static size_t nr_cells, nr_rows;
static struct input *inputs;
static size_t nr_inputs;
static struct name_table cores;
static bool hybrid;		/* the machine has several kinds of core */

static struct {
	struct cell *first, *end;
	const char *core;
	unsigned int level;
	bool mixed;		/* it has several kinds of core */
	u64 previous_ns, duration_ns;
} now;

#define for_each_column(column) \
	for (struct column *column = columns; column < columns + column_names.count; column++)

bool recording_exists(void)
{
	return nr_cells;
}

/* Formulas take raw counts. Returns what undoes perf's scale, or 0 if that is not known. */
static u64 counts_per_unit(const char *unit, const char *event)
{
	if (!strcmp(unit, "msec"))
		return 1000000;
	if (!strcmp(unit, "Joules") && pmet_glob_match("*energy-*", event, false))
		return 1ULL << 32;
	if (!strcmp(unit, "MiB") && pmet_glob_match("*imc*", event, false))
		return (1 << 20) / 64;
	/* These have a scale and no unit. It is 2 or 4, by whether SMT is on. */
	if (pmet_glob_match("*topdown-total-slots*", event, false) ||
	    pmet_glob_match("*topdown-recovery-bubbles*", event, false))
		return 0;
	return !*unit || !strcmp(unit, "ns");
}

static bool parse_scaled(struct pmet_num *number, const char *text, u64 factor)
{
	const char *end = text + strlen(text);

	if (text[strspn(text, DIGITS ".")] || pmet_num_parse(number, text, end) != end)
		return false;
	pmet_num_apply(number, number, &(struct pmet_num){ .lo = factor }, PMET_OP_MUL);
	return pmet_num_is_number(number);
}

/* A cgroup follows a tab. */
static unsigned int level_of(const char *place)
{
	static const char *const globs[] = {
		"*-[0-9]*", "CPU[0-9]*", "S[0-9]*-C[0-9]*", "S[0-9]*-[CL][L0-9]*",
		"S[0-9]*-D[0-9]*", "S[0-9]*", "N[0-9]*", "",
	};
	static const u8 levels[] = {
		LEVEL_TASKS, PMETRICS_SCOPE_CPU, PMETRICS_SCOPE_CORE, PMETRICS_SCOPE_NAMED,
		PMETRICS_SCOPE_DIE, PMETRICS_SCOPE_PACKAGE, PMETRICS_SCOPE_NAMED, PMETRICS_SCOPE_SYSTEM,
	};

	for (size_t i = 0; i < ARRAY_SIZE(globs) && !pmet_glob_match("*\t*\t", place, false); i++)
		if (pmet_glob_match(globs[i], place, false))
			return levels[i];
	return LEVEL_TASKS;
}

static struct column *find_column(const char *name)
{
	size_t before = column_names.count, i = name_table_add(&column_names, name);

	if (i == before) {
		columns = xgrow(columns, i, sizeof(*columns));
		columns[i] = (struct column){ column_names.at[i], spelling_of_name(name) };
		if (columns[i].spelling.core) {
			name_table_add(&cores, columns[i].spelling.core);
			hybrid |= cores.count > 1 || starts_with(columns[i].spelling.core, "cpu_");
		}
	}
	return &columns[i];
}

const char *recording_add(const struct perf_line *line, unsigned int line_number)
{
	const char *value = line->fields[PERF_VALUE], *unit = line->fields[PERF_UNIT];
	const char *time = line->fields[PERF_TIME], *cpus = line->fields[PERF_CPUS];
	const char *place = line->fields[PERF_PLACE], *cgroup = line->fields[PERF_CGROUP];
	u64 factor = counts_per_unit(unit, line->fields[PERF_EVENT]);
	struct cell cell = { .time_ns = UNTIMED, .line = line_number, .counted = *value != '<' };
	struct column *column;
	struct pmet_num ns;
	char *name;

	/* perf prints a line for an event even where no CPU counts it. */
	if (!*value || !strcmp(cpus, "0"))
		return NULL;
	if (pmet_glob_match("*.???", value, false) && strchr(value, '.') < value + 4 && *value != '0')
		return "leave out the marks between thousands";
	if (cell.counted && !parse_scaled(&cell.count, value, factor ?: 1))
		return "the count is not as perf printed it; has a spreadsheet rounded it?";
	if (*time && strcmp(time, "summary")) {
		if (!parse_scaled(&ns, time, NS_PER_SECOND) || ns.hi)
			return "the time is no number";
		cell.time_ns = ns.lo + (ns.frac >> 63);
	}
	if (nr_cells && cell.time_ns < cells[nr_cells - 1].time_ns)
		return "the time goes back; give one recording at a time";

	column = find_column(line->fields[PERF_EVENT]);
	if (column_names.count > COLUMNS_MAX)
		return "a recording is limited to 16384 events";
	column->supported |= strcmp(value, "<not supported>");
	if (!factor && !column->unit)
		column->unit = xasprintf("%s", *unit ? unit : "slots");

	name = xasprintf("%s%s%s%s", place, *place ? "\t" : "", cgroup, *cgroup ? "\t" : "");
	cell.place = name_table_add(&place_names, name);
	free(name);
	cell.column = column - columns;
	cell.cpus = level_of(place) == PMETRICS_SCOPE_CPU ? 1 : leading_number(cpus, NULL);
	cell.runtime_ns = parse_scaled(&ns, line->fields[PERF_RUNTIME], 1) ? ns.lo : 0;
	cell.scaled = *line->fields[PERF_PERCENT] &&
		      leading_number(line->fields[PERF_PERCENT], NULL) < 100;
	cell.coarse = factor > 1 && pmet_glob_match("0.??", value, false);
	cells = xgrow(cells, nr_cells, sizeof(cell));
	cells[nr_cells++] = cell;
	return NULL;
}

static int by_row(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->place, b->place);
}

static void arrange(void)
{
	xsort(cells, nr_cells, sizeof(*cells), by_row);
	for (size_t i = 0; i < nr_cells; i++) {
		nr_rows += !i || by_row(&cells[i - 1], &cells[i]);
		columns[cells[i].column].nr_rows++;
	}
	now.first = cells;
	now.end = cells;
}

static const struct cell *next_interval(const struct cell *cell)
{
	u64 time_ns = cell->time_ns;

	while (cell < cells + nr_cells && cell->time_ns == time_ns)
		cell++;
	return cell;
}

/* Of the interval that starts at @first; 0 if it is not known. */
static u64 find_duration(const struct cell *first)
{
	const struct cell *second = next_interval(first), *limit = cells + nr_cells;

	for (const struct cell *cell = first; cell < second; cell++)
		if (cell->counted && cell->cpus <= 1 && cell->count.lo &&
		    pmet_glob_match("duration_time*", columns[cell->column].name, false))
			return cell->count.lo;
	if (first->time_ns == UNTIMED)
		return now.previous_ns;
	/* If the file's start was cut off, its first interval did not begin at 0. */
	if (first == cells && second < limit && next_interval(second) < limit &&
	    next_interval(second)->time_ns != UNTIMED &&
	    first->time_ns / 3 > (second->time_ns - first->time_ns) / 2)
		return 0;
	return first->time_ns - now.previous_ns;
}

static bool differ(const struct cell *a, const struct cell *b)
{
	return MAX(a->count.lo, b->count.lo) - MIN(a->count.lo, b->count.lo) > a->count.lo / 100;
}

/* perf counts an event once for each group that has it. The longest count is the best. */
static void place_cell(struct cell *cell)
{
	struct cell **held = &columns[cell->column].cell;

	if (*held && (*held)->counted && cell->counted && !(*held)->scaled && !cell->scaled) {
		if (differ(*held, cell))
			(*held)->clash = cell->line;
	} else if (!*held || (cell->counted && cell->runtime_ns >= (*held)->runtime_ns)) {
		*held = cell;
	}
}

/* Returns false at the end. */
static bool step(void)
{
	const char *own_core = cores.count && !hybrid ? *cores.at : NULL;
	bool new_interval = !now.first;
	struct cell *cell;

	if (!now.first)
		arrange();
	for (cell = now.first; cell < now.end; cell++)
		columns[cell->column].cell = NULL;
	if (cell == cells + nr_cells)
		return false;
	if (cell->time_ns != now.first->time_ns) {
		now.previous_ns = now.first->time_ns;
		new_interval = true;
	}
	if (new_interval)
		now.duration_ns = find_duration(cell);

	now.first = cell;
	now.level = level_of(place_names.at[cell->place]);
	for (; cell < cells + nr_cells && !by_row(now.first, cell); cell++) {
		place_cell(cell);
		if (now.level <= PMETRICS_SCOPE_CORE && cell->counted)
			own_core = columns[cell->column].spelling.core ?: own_core;
	}
	now.end = cell;
	now.mixed = hybrid && !own_core;
	now.core = own_core;
	return true;
}

bool recording_next(struct row *row, const char *core)
{
	static char *heading;
	const struct cell *cell;

	do {
		if (!step())
			return false;
	} while (hybrid && core && now.core && strcmp(now.core, core));
	if (core && (hybrid || !now.core))
		now.core = core;

	free(heading);
	cell = now.first;
	if (cell->time_ns != UNTIMED)
		heading = xasprintf("%llu.%09llu\t%s", cell->time_ns / NS_PER_SECOND,
				    cell->time_ns % NS_PER_SECOND, place_names.at[cell->place]);
	else
		heading = xasprintf("%s%s", cells->time_ns == UNTIMED ? "" : "summary\t",
				    place_names.at[cell->place]);
	*row = (struct row){ heading, now.core ?: (hybrid ? "" : "cpu"), BIT(now.level) };
	/* With no place, nothing tells a command's counts from the machine's. */
	if (now.level == PMETRICS_SCOPE_SYSTEM)
		row->levels |= BIT(LEVEL_TASKS);
	return true;
}

/* Whether @box is one of @pmu's numbered boxes. */
static bool is_box_of(const char *box, const char *pmu)
{
	return *pmu && starts_with(box, pmu) && box[strlen(pmu)] &&
	       !box[strlen(pmu) + strspn(box + strlen(pmu), "_" DIGITS)];
}

/* The ways in which columns can make up an event, from the best down. */
enum match { OF_THE_CORE, WHOLE, BOXES, EVERY_CORE, NR_MATCHES };

static bool is_match(const struct spelling *has, const struct spelling *wanted, const char *core,
		     enum match match)
{
	bool same_pmu = !strcmp(has->pmu, wanted->pmu);

	if (match == OF_THE_CORE)
		return same_pmu && has->core && !strcmp(has->core, wanted->core ?: core);
	if (match == EVERY_CORE)
		return same_pmu && has->core && !wanted->core && !*core;
	if (has->core || (wanted->core && hybrid))
		return false;
	if (match == WHOLE)
		return same_pmu && !has->box;
	return same_pmu || is_box_of(has->pmu, wanted->pmu);
}

static bool is_second_spelling(const struct input *input, const struct column *column)
{
	for (size_t i = 0; i < input->count; i++) {
		const struct spelling *has = &input->columns[i]->spelling;

		if (!has->box && !strcmp(has->pmu, column->spelling.pmu) &&
		    !strcmp(has->core ?: "", column->spelling.core ?: ""))
			return true;
	}
	return false;
}

int recording_find(struct spelling wanted, const char *core, struct pmet_error *why)
{
	struct input input = {};
	enum match match;

	why->text[0] = '\0';
	for (match = 0; match < NR_MATCHES && !input.count; match++) {
		for_each_column(column) {
			if (strcasecmp(column->spelling.event, wanted.event) ||
			    !is_match(&column->spelling, &wanted, core, match))
				continue;
			if (column->spelling.modifiers != wanted.modifiers)
				pmet_fail(why, 0, "perf counted %s, which has other modifiers",
					  column->name);
			else if (!column->supported)
				pmet_fail(why, 0, "perf says that %s is not supported", column->name);
			else if (column->unit)
				return pmet_fail(why, -ENOENT,
						 "perf scaled %s to %s; record it by its encoding",
						 column->name, column->unit);
			else if (!is_second_spelling(&input, column)) {
				input.columns = xgrow(input.columns, input.count, sizeof(column));
				input.columns[input.count++] = column;
			}
		}
	}
	if (!input.count)
		return -ENOENT;
	/* Only a generic event is known to mean the same on each. */
	if (--match == EVERY_CORE && (!wanted.generic || input.count < MAX(cores.count, 2)))
		return pmet_fail(why, -ENOENT, "%s is for one kind of core; choose that with --pmu",
				 input.columns[0]->name);
	input.boxes = match == BOXES;
	inputs = xgrow(inputs, nr_inputs, sizeof(input));
	inputs[nr_inputs] = input;
	return nr_inputs++;
}

/* perf puts a package's count in the row of the CPU that read it, and in no other. */
static bool is_wide(const struct column *column)
{
	return now.level != LEVEL_TASKS && now.level != PMETRICS_SCOPE_SYSTEM &&
	       !column->spelling.core &&
	       2 * column->nr_rows <= nr_rows;
}

static int check_cell(const struct column *column, const struct input *input,
		      struct pmet_error *why)
{
	const struct cell *cell = column->cell;

	if (!cell)
		return pmet_fail(why, -ENOENT, "a line for %s is missing", column->name);
	if (!cell->counted)
		return pmet_fail(why, -ENOENT, "perf did not count %s", column->name);
	if (cell->clash)
		return pmet_fail(why, -ENOENT, "lines %u and %u give different counts for %s",
				 cell->line, cell->clash, column->name);
	/* For a command, it takes the time on one kind of core for time missed on the other. */
	if (cell->scaled && input->count > 1 && !input->boxes && !cell->cpus)
		return pmet_fail(why, -ENOENT,
				 "perf scaled %s up, so kinds of core cannot be added; choose one with --pmu",
				 column->name);
	if (now.mixed && now.core && !column->spelling.core)
		return pmet_fail(why, -ENOENT, "%s was counted for all kinds of core; drop --pmu",
				 column->name);
	return 0;
}

int recording_count(int id, struct pmet_num *count, struct reading *reading, struct pmet_error *why)
{
	const struct input *input = &inputs[id];
	int ret = -ENODATA;

	*count = (struct pmet_num){};
	for (size_t i = 0; i < input->count; i++) {
		const struct column *column = input->columns[i];

		if (!column->cell && (input->boxes || is_wide(column)))
			continue;
		ret = check_cell(column, input, why);
		if (ret)
			return ret;
		pmet_num_apply(count, count, &column->cell->count, PMET_OP_ADD);

		if (is_wide(column))
			reading->wide = column->name;
		else
			reading->narrow = column->name;

		if (column->cell->scaled)
			pmet_fail(&reading->doubt, 0, "perf scaled %s up from a part of the time",
				  column->name);
		else if (column->cell->coarse && !input->boxes)
			pmet_fail(&reading->doubt, 0, "perf rounded %s to two digits or one; -j keeps more",
				  column->name);
		else if (input->boxes && !*reading->doubt.text)
			pmet_fail(&reading->doubt, 0, "it is right only if %s and its like are all the boxes",
				  column->name);
	}
	return ret;
}

/* A count of the row's CPUs or tasks that was on a counter all the time, or NULL. */
static const struct cell *find_clock(void)
{
	for (const struct cell *cell = now.first; cell < now.end; cell++) {
		const struct spelling *has = &columns[cell->column].spelling;
		bool per_cpu = has->generic || has->core || !strcmp(has->pmu, "msr") ||
			       starts_with(columns[cell->column].name, "cpu/");

		if (now.mixed && strcmp(has->core ?: "", now.core ?: ""))
			continue;
		if (per_cpu && cell->counted && !cell->scaled && cell->runtime_ns)
			return cell;
	}
	return NULL;
}

bool recording_given(unsigned int which, struct pmet_num *value)
{
	const struct cell *clock = find_clock();
	u64 number = 0, cpus = clock ? clock->cpus : 0;

	if (now.level == PMETRICS_SCOPE_CPU)
		cpus = 1;
	if (which == PMET_FRAME_CPU_TIME && clock)
		number = clock->runtime_ns;
	else if (which == PMET_FRAME_DURATION && now.duration_ns)
		number = now.duration_ns;
	else if (which == PMET_FRAME_DURATION && clock && cpus && now.level != LEVEL_TASKS)
		number = clock->runtime_ns / cpus;
	else if (which == PMET_FRAME_SIZES)
		number = cpus;
	else if (which > PMET_FRAME_SIZES)
		number = now.level <= which - PMET_FRAME_SIZES;

	pmet_num_set_u64(value, number);
	return number;
}
