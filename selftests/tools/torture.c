// SPDX-License-Identifier: GPL-2.0
/*
 * Does everything to pmetrics at once, a thread for each kind of trouble, and
 * checks every value that it reads. The seed decides what each thread does; how
 * they interleave is up to the scheduler. It prints "NAME COUNT" for each thing
 * that it counted, and a line for each of the first faults.
 */
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mount.h>

#include "judge.h"

#define GROUP		1000
#define LEAST_ACTS	1	/* of each thread, however slow the guest is */
#define PATIENCE	900	/* seconds that this may add */
#define KEPT_FILES	16
#define CGROUPS		"/sys/fs/cgroup"

static atomic_bool stopping;
static atomic_bool unload_waits;	/* what would hold the module is to leave it alone */
static atomic_uint pmu_removals, suspends, rival_counts, group_values, stat_values;
static atomic_uint loads;	/* odd while the module is being replaced */
static __thread unsigned int random_state;

static unsigned int below(unsigned int n)
{
	return rand_r(&random_state) % n;
}

#define PICK(array)	((array)[below(ARRAY_SIZE(array))])

/* Any file can go at any moment, with its metric or with the module. */
static bool is_gone(int ret)
{
	return ret == -ENOENT || ret == -ENODEV;
}

/* The write must succeed, unless with the error @excused. */
static int change(const char *path, int excused, const char *format, ...)
{
	char text[1024], why[512];
	va_list args;
	int ret;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	ret = put(path, text);
	if (ret && !is_gone(ret) && ret != -excused)
		complain("%s refuses '%s': %s; %s", path, text, strerror(-ret),
			 get(PM "last_error", why, sizeof(why)) > 0 ? why : "");
	return ret;
}

struct value_file {
	struct sighting seen;
	int fd;
};

static void open_value(struct value_file *file, const char *metric)
{
	unsigned int scope = below(ARRAY_SIZE(scope_names));
	unsigned int instance = below(scope == PMETRICS_SCOPE_CPU ? GUEST_CPUS : 2);
	char path[128];

	if (file->fd > 0)
		close(file->fd);
	if (scope == PMETRICS_SCOPE_SYSTEM)
		snprintf(path, sizeof(path), PM "system/%s", metric);
	else
		snprintf(path, sizeof(path), PM "%s%u/%s", scope_names[scope], instance, metric);
	file->seen = (struct sighting){ "its file", metric, scope, instance, 0, 0, 0 };
	file->fd = open(path, O_RDONLY);
}

/* Returns 0 if it had a value. */
static int read_value(struct value_file *file)
{
	char text[128] = {}, *end;

	if (file->fd <= 0)
		return -ENOENT;
	file->seen.least_version = version_done;
	if (pread(file->fd, text, sizeof(text) - 1, 0) < 0)
		return -errno;
	file->seen.value = strtod(text, &end);
	if (end == text || strcmp(end, "\n"))
		complain("%s reads '%s'", file->seen.metric, text);
	judge(&file->seen);
	return 0;
}

/* The files stay open across changes of plan, and across unloading. */
static void read_files(void)
{
	static struct value_file files[KEPT_FILES];
	unsigned int i;
	int ret;

	open_value(&PICK(files), below(6) ? PICK(truths).name : "t_version");
	open_value(&PICK(files), PICK(truths).name);
	for (i = 0; i < KEPT_FILES; i++) {
		ret = read_value(&files[i]);
		if (ret && ret != -ENODATA && !is_gone(ret))
			complain("reading %s: %s", files[i].seen.metric, strerror(-ret));
	}
}

static bool read_records(const char *path, struct records *records, unsigned int least_version)
{
	int ret = get_records(path, records);

	if (!ret)
		judge_records(path, records, least_version);
	else if (ret != -EAGAIN && ret != -EACCES && !is_gone(ret))
		complain("reading %s: %s", path, strerror(-ret));
	return !ret;
}

static void read_snapshot(void)
{
	static struct records records;
	const struct pmetrics_record *record;
	unsigned int load = loads;

	if (!read_records(PM "snapshot", &records, version_done) || load % 2 || load != loads)
		return;
	for (record = records.at; record < records.at + records.nr; record++)
		if (record->type == PMETRICS_RECORD_TOTAL)
			judge_total(records.events[record->total.id], record, load);
}

static void read_history(void)
{
	static struct records records;

	read_records(PM "history", &records, 0);
}

static void read_as_group(void)
{
	static struct value_file files[2];
	static struct records records;

	/* libc would change the ids of every thread. */
	if (!syscall(SYS_geteuid) && (syscall(SYS_setresgid, GROUP, GROUP, GROUP) ||
				      syscall(SYS_setresuid, GROUP, GROUP, GROUP)))
		err(2, "changing ids");
	if (files[0].fd <= 0 || is_gone(read_value(&files[0])))
		open_value(&files[0], "t_secret");
	open_value(&files[1], "t_secret");
	group_values += !read_value(&files[1]);
	group_values += read_records(below(8) ? PM "snapshot" : PM "history", &records, 0);
}

static void read_texts(void)
{
	static const char *const metric_files[] = { "status", "status", "formula", "events" };
	static const char *const files[] = {
		PM "selected", PM "last_error", PM "cpus", PM "package1/cpus", PM "frozen",
		PM "alarms/always/raised", PM "alarms/always/status", PM "alarms/flaps/count",
		"/sys/kernel/debug/pmetrics/values", "/sys/kernel/debug/pmetrics/plan",
		"/sys/kernel/debug/pmetrics/pmus", "/sys/kernel/debug/pmetrics/cost",
	};
	static char text[1 << 16];
	char path[128];

	snprintf(path, sizeof(path), PM "metrics/%s/%s", PICK(truths).name, PICK(metric_files));
	get(path, text, sizeof(text));
	get(PICK(files), text, sizeof(text));
	if (get(PM "alarms/never/count", text, sizeof(text)) > 0 && strcmp(text, "0\n"))
		complain("an alarm that is never true was raised %s", text);
}

static void await_window(void)
{
	static unsigned long long latest;
	static unsigned int latest_load;
	unsigned int load = loads;
	struct pollfd file = { open(PM "generation", O_RDONLY), POLLPRI, 0 };
	char text[32] = {};

	if (file.fd < 0)
		return;
	if (read(file.fd, text, sizeof(text) - 1) > 0 && load % 2 == 0 && load == loads) {
		if (load == latest_load && strtoull(text, NULL, 10) < latest)
			complain("generation fell from %llu to %s", latest, text);
		latest = strtoull(text, NULL, 10);
		latest_load = load;
	}
	poll(&file, 1, 500);
	close(file.fd);
}

static void select_metrics(void)
{
	if (!below(8) && !put(PM "selected", "t_one,no_such_metric"))
		complain("an unknown metric was selected");
	if (below(3))
		change(PM "selected", 0, "%c%s,%c%s", "+-"[below(2)], PICK(truths).name,
		       "+-"[below(2)], PICK(truths).name);
	else if (below(2))
		change(PM "selected", 0, "t_*");
	else
		change(PM "selected", 0, "%s,t_packages,t_members,t_[sv]e*", PICK(truths).name);
}

static void change_settings(void)
{
	static const int intervals[] = { 10, 30, 100, 100, 150, 300 };
	static const char *const cpus[] = { "0-3", "0-3", "0-3", "0,2", "0-1", "0,3" };
	int interval = PICK(intervals);

	switch (below(7)) {
	case 0:
		change(PM "cpus", 0, "%s", PICK(cpus));
		break;
	case 1:
		change(PM "reserve", 0, "%u", below(5));
		break;
	case 2:
		change(PM "enable", 0, "0");
		change(PM "enable", 0, "1");
		break;
	case 3:
		change(PM "wake_idle", 0, "%u", !below(3));
		break;
	default:
		change(PM "interval_ms", interval < 100 ? EINVAL : 0, "%d", interval);
	}
}

/* Some are left without their end, for the unload to clear away. */
static void define_in_pieces(unsigned int extra)
{
	int fd = open(PM "define", O_WRONLY);

	if (fd < 0)
		return;
	dprintf(fd, "begin\nmetric t_extra%u = ", extra);
	dprintf(fd, "%u * t_one\n", extra);
	if (below(4))
		dprintf(fd, "end\n");
	close(fd);
}

static void change_definitions(void)
{
	unsigned int extra = below(4), version;

	switch (below(8)) {
	case 0:
		define_in_pieces(extra);
		break;
	case 1:
		change(PM "undefine", EINVAL, "t_extra%u", extra);
		break;
	case 2:
		change(PM "load", 0, "truth");
		break;
	case 3:
		if (!put(PM "define", "metric t_one = 2; metric t_zero = 1 +"))
			complain("a broken text was taken");
		break;
	case 4:
	case 5:
		version = ++version_begun;
		if (!change(PM "define", 0, "metric t_version = %u * t_one", version))
			version_done = version;
		break;
	default:
		if (below(2))
			change(PM "define", 0, "metric t_secret = %d", HARMLESS);
		else
			change(PM "define", 0, "metric t_secret = %d + 0 * power@energy\\-pkg@",
			       FROM_ENERGY);
	}
}

static void change_alarms(void)
{
	static const char *const alarms[][2] = {
		{ "always", "t_one > 0" },
		{ "never", "t_zero > 0" },
		{ "never", "t_packages > 3" },
		{ "flaps", "1; clear 1" },
	};
	const char *const *alarm = PICK(alarms);

	if (!below(4))
		change(PM "undefine", EINVAL, "%s", alarm[0]);
	else
		change(PM "define", 0, "alarm %s = %s; scope %s; windows %u%s", alarm[0], alarm[1],
		       PICK(scope_names), 1 + below(3), below(4) ? "" : "; freeze");
	if (below(2))
		change(PM "frozen", 0, "0");
}

static void change_scopes(void)
{
	static const char *const members[] = { "cgroup /a", "cgroup /a/b", "cgroup /c", "pid 1" };
	unsigned int scope = below(3);

	switch (below(5)) {
	case 0:
		change(PM "undefine", EINVAL, "watch%u", scope);
		change(PM "undefine", EINVAL, "s%u", scope);
		break;
	case 1:
		change(PM "define", 0, "scope s%u = pid %d; alarm watch%u = t_one > 0; scope s%u",
		       scope, getpid(), scope, scope);
		break;
	default:
		change(PM "define", 0, "scope s%u = %s", scope, PICK(members));
	}
}

/* All our threads move at once, and some are running. */
static void change_cgroups(void)
{
	static const char *const cgroups[] = { CGROUPS "/a", CGROUPS "/a/b", CGROUPS "/c", CGROUPS };
	const char *cgroup = PICK(cgroups);
	char path[64];

	rmdir(cgroups[below(3)]);
	mkdir(cgroup, 0755);
	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	change(path, 0, "0");
}

static bool ask(int device, const char *request)
{
	char why[512] = {};

	if (write(device, request, strlen(request)) >= 0)
		return true;
	complain("the device refuses '%s': %s", request,
		 read(device, why, sizeof(why) - 1) > 0 ? why : "");
	return false;
}

/* The metrics of a visit are t_one and t_zero, in that order. */
static void judge_visit(int device)
{
	struct pmetrics_record record;

	while (read(device, &record, sizeof(record)) == sizeof(record)) {
		if (record.type != PMETRICS_RECORD_VALUE || !has_number(&record))
			continue;
		stat_values++;
		if (number_of(&record) != !record.value.id)
			complain("stat gives %f for metric %u", number_of(&record), record.value.id);
	}
}

/* As pmetrics stat does, and now and then as one that is killed. */
static void visit(void)
{
	int device = open(PMETRICS_DEVICE, O_RDWR);
	unsigned int windows = below(3);
	char process[64];
	bool counts;

	if (device < 0)
		return;
	snprintf(process, sizeof(process), "define scope p = pid %d", getpid());
	switch (below(8)) {
	case 0:
		counts = !ask(device, "pause");
		break;
	case 1:
		counts = !ask(device, "span 1 1000000");
		break;
	case 2:
	case 3:
		counts = ask(device, process) && ask(device, "attach t_one,t_zero");
		break;
	default:
		counts = (below(2) || ask(device, "define scope a = cgroup /a; scope r = cgroup /")) &&
			 ask(device, "count 0-3 t_one,t_zero");
	}
	do {
		usleep(below(400000));
		if (counts && windows && ask(device, "window"))
			judge_visit(device);
	} while (windows-- > 1);
	close(device);
}

static void toggle_tracing(void)
{
	put("/sys/kernel/tracing/events/pmetrics/enable", "1");
	usleep(below(300000));
	put("/sys/kernel/tracing/events/pmetrics/enable", "0");
}

static void set_online(unsigned int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	change(path, EBUSY, "%d", online);
}

static void hotplug(void)
{
	unsigned int cpu, offline = (1 + below(7)) << 1;

	if (!below(6)) {
		change("/sys/devices/system/cpu/smt/control", EBUSY, "off");
		usleep(below(500000));
		change("/sys/devices/system/cpu/smt/control", EBUSY, "on");
		return;
	}
	for (cpu = 1; cpu < GUEST_CPUS; cpu++)
		if (offline >> cpu & 1)
			set_online(cpu, false);
	usleep(below(2) * below(1000000));
	for (cpu = 1; cpu < GUEST_CPUS; cpu++)
		set_online(cpu, true);
}

/* The two swap their type numbers whenever they return in the other order. */
static void replace_pmus(void)
{
	static const char *const pmus[] = { "busy", "quiet" };
	unsigned int first = below(2), i;

	change(PM "selected", 0, "-t_late*");
	for (i = 0; i < 2; i++)
		pmu_removals += !change(SIM_CONTROL, EBUSY, "%s: unregister", pmus[i]);
	if (below(2))
		change(PM "selected", 0, "+t_late*");
	for (i = 0; i < 2; i++)
		change(SIM_CONTROL, 0, "%s: register %u", pmus[first ^ i], below(2) * 100);
	change(PM "selected", 0, "+t_late*");
}

/* Another user of perf, at times with so many events that the kernel multiplexes. */
static void count_with_perf(void)
{
	int fds[8], cpu = (int)below(GUEST_CPUS + 1) - 1;
	unsigned int i, n = 1 + below(ARRAY_SIZE(fds));
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_RAW };
	__u64 count;

	for (i = 0; i < n; i++) {
		attr.config = 0xc4 + below(2);
		attr.pinned = !below(4);
		fds[i] = syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0);
	}
	usleep(below(400000));
	for (i = 0; i < n; i++) {
		rival_counts += read(fds[i], &count, sizeof(count)) > 0 && count;
		close(fds[i]);
	}
}

/* The test has set pmet_test, so this returns at once, with the counters reset. */
static void suspend(void)
{
	suspends += !put("/sys/power/state", "freeze");
}

static void insert_module(void)
{
	int module = open_module(), ret;
	char parameters[256];

	/* Each plan compiles every metric, and a CPU's whole catalog would leave time for few. */
	snprintf(parameters, sizeof(parameters),
		 "cpuid=none load=truth selected=t_* define=\"metric t_secret = %d; scope tasks = cgroup /\" interval_ms=100 history=%u gid=%d",
		 HARMLESS, below(12), loads % 4 == 3 ? -1 : GROUP);
	ret = load_module(module, parameters);
	if (ret)
		complain("loading: %s", strerror(-ret));
	close(module);
}

static void reload(void)
{
	int ret;

	loads++;
	/* An open file in debugfs holds the module, and so do tracing and the device. */
	while ((ret = unload_module()) == -EWOULDBLOCK) {
		unload_waits = true;
		usleep(20000);
	}
	unload_waits = false;
	if (ret)
		complain("unloading: %s", strerror(-ret));
	insert_module();
	loads++;
}

static struct actor {
	const char *name;
	void (*act)(void);
	unsigned int pause_ms;	/* the mean, so that some plans live to give values */
	bool holds_module;
	unsigned int seed;
	atomic_uint acts;
	pthread_t thread;
} actors[] = {
	{ .name = "file_reads", .act = read_files, .pause_ms = 50 },
	{ .name = "snapshots", .act = read_snapshot, .pause_ms = 100 },
	{ .name = "histories", .act = read_history, .pause_ms = 1000 },
	{ .name = "group_reads", .act = read_as_group, .pause_ms = 300 },
	{ .name = "text_reads", .act = read_texts, .pause_ms = 200, .holds_module = true },
	{ .name = "polls", .act = await_window, .pause_ms = 100 },
	{ .name = "selections", .act = select_metrics, .pause_ms = 2000 },
	{ .name = "settings", .act = change_settings, .pause_ms = 2000 },
	{ .name = "definitions", .act = change_definitions, .pause_ms = 1500 },
	{ .name = "alarms", .act = change_alarms, .pause_ms = 2500 },
	{ .name = "scopes", .act = change_scopes, .pause_ms = 2500 },
	{ .name = "cgroups", .act = change_cgroups, .pause_ms = 500 },
	{ .name = "visits", .act = visit, .pause_ms = 2000, .holds_module = true },
	{ .name = "other_visits", .act = visit, .pause_ms = 4000, .holds_module = true },
	{ .name = "traces", .act = toggle_tracing, .pause_ms = 6000, .holds_module = true },
	{ .name = "hotplugs", .act = hotplug, .pause_ms = 3000 },
	{ .name = "pmu_changes", .act = replace_pmus, .pause_ms = 5000 },
	{ .name = "rivals", .act = count_with_perf, .pause_ms = 1000 },
	{ .name = "sleeps", .act = suspend, .pause_ms = 10000 },
	{ .name = "reloads", .act = reload, .pause_ms = 10000 },
};

static void *perform(void *data)
{
	struct actor *actor = data;
	double until;

	random_state = actor->seed;
	for (;;) {
		until = seconds() + below(2 * actor->pause_ms) / 1e3;
		while (!stopping && seconds() < until)
			usleep(fmin(fmax(until - seconds(), 0), 0.5) * 1e6);
		if (stopping)
			return NULL;
		if (actor->holds_module && unload_waits)
			continue;
		actor->act();
		actor->acts++;
	}
}

static bool all_have_acted(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(actors); i++)
		if (actors[i].acts < LEAST_ACTS)
			return false;
	return pmu_removals && suspends && rival_counts && group_values && totals && near_rates &&
	       task_values && stat_values;
}

int main(int argc, char **argv)
{
	struct actor *actor;
	double end;

	if (argc != 3)
		errx(2, "usage: torture SEED SECONDS");
	setlinebuf(stdout);
	random_state = strtoul(argv[1], NULL, 10);
	write_truths();
	if (mount("none", CGROUPS, "cgroup2", 0, NULL))
		err(2, CGROUPS);
	insert_module();

	end = seconds() + atof(argv[2]);
	for (actor = actors; actor < actors + ARRAY_SIZE(actors); actor++) {
		actor->seed = rand_r(&random_state);
		if (pthread_create(&actor->thread, NULL, perform, actor))
			errx(2, "no thread for %s", actor->name);
	}
	while (seconds() < end || (!all_have_acted() && !faults)) {
		sleep(1);
		if (seconds() > end + PATIENCE)
			complain("some kind of trouble never came about");
	}
	stopping = true;

	for (actor = actors; actor < actors + ARRAY_SIZE(actors); actor++) {
		pthread_join(actor->thread, NULL);
		printf("%s %u\n", actor->name, actor->acts);
	}
	printf("pmu_removals %u\nsuspends %u\nrival_counts %u\ngroup_values %u\ntotals %u\n",
	       pmu_removals, suspends, rival_counts, group_values, totals);
	printf("task_values %u\nstat_values %u\n", task_values, stat_values);
	printf("exact_values %u\nnear_rates %u\nstray_rates %u\nfaults %u\n", exact_values,
	       near_rates, stray_rates, faults);
	return faults ? 1 : 0;
}
