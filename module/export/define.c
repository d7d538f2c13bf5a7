// SPDX-License-Identifier: GPL-2.0
/*
 * The ways in for definitions: "define" and "load".
 *
 * The kernel cannot see where a writer's input ends, so each write to "define"
 * is a text of its own, unless it starts with the line "begin". Then it is
 * gathered until the line "end". sysfs tells us of neither open nor close: a
 * write belongs to a gathering if it has the same file and the next offset.
 */
#include <linux/firmware.h>
#include <linux/slab.h>

#include "export/export.h"

#define GATHERINGS_MAX	4	/* that hold text; a fifth drops the oldest */
#define DROPPED_MAX	256	/* that are remembered, to refuse their remains */
#define FILES_MAX	16
#define SUFFIX		".metrics"

/**
 * struct gathering - a text that is on its way in
 * @node: newest first
 * @file: only compared, since it may have been closed
 * @next: the offset of its next write
 * @text: NULL once it is dropped
 * @len: of @text
 * @size: allocated
 */
struct gathering {
	struct list_head node;
	const struct file *file;
	loff_t next;
	char *text;
	size_t len;
	size_t size;
};

/* Covers the list and its entries. Not held while a text is applied. */
static DEFINE_MUTEX(gather_lock);
static LIST_HEAD(gatherings);

static void drop_text(struct gathering *gathering)
{
	kvfree(gathering->text);
	gathering->text = NULL;
}

static void forget(struct gathering *gathering)
{
	list_del(&gathering->node);
	kvfree(gathering->text);
	kfree(gathering);
}

static struct gathering *find_gathering(const struct file *file, loff_t offset)
{
	struct gathering *gathering;

	lockdep_assert_held(&gather_lock);
	list_for_each_entry(gathering, &gatherings, node) {
		if (gathering->file != file)
			continue;
		if (gathering->next == offset)
			return gathering;
		/* Its writer has gone, and this is another file at the same address. */
		forget(gathering);
		break;
	}
	return NULL;
}

static void trim_gatherings(void)
{
	struct gathering *gathering, *next;
	unsigned int live = 0, dropped = 0;

	list_for_each_entry_safe(gathering, next, &gatherings, node) {
		if (gathering->text && ++live > GATHERINGS_MAX)
			drop_text(gathering);
		if (!gathering->text && ++dropped > DROPPED_MAX)
			forget(gathering);
	}
}

static int append(struct gathering *gathering, const char *buf, size_t count, struct pm_error *err)
{
	size_t len = gathering->len + count;
	char *text;

	if (len > PM_TEXT_MAX)
		return pm_fail(err, -EFBIG, "a text may have at most %u bytes (4 MiB)", PM_TEXT_MAX);
	if (len > gathering->size) {
		gathering->size = min_t(size_t, 2 * len, PM_TEXT_MAX);
		text = kvmalloc(gathering->size, GFP_KERNEL);
		if (!text)
			return -ENOMEM;
		if (gathering->text)
			memcpy(text, gathering->text, gathering->len);
		kvfree(gathering->text);
		gathering->text = text;
	}
	memcpy(gathering->text + gathering->len, buf, count);
	gathering->len = len;
	return 0;
}

/* Returns 1 if the write is no part of a gathering. Sets @whole once one is complete. */
static int gather(const struct file *file, const char *buf, loff_t offset, size_t count,
		  struct pm_text *whole, struct pm_error *err)
{
	struct gathering *gathering = find_gathering(file, offset);
	int ret;

	if (gathering && !gathering->text)
		return pm_fail(err, -ECANCELED,
			       "nothing was applied: this text was too long, or too many were begun at once");
	if (!gathering) {
		if (!pm_text_begins(buf, count))
			return 1;
		gathering = kzalloc(sizeof(*gathering), GFP_KERNEL);
		if (!gathering)
			return -ENOMEM;
		gathering->file = file;
		list_add(&gathering->node, &gatherings);
	}

	ret = append(gathering, buf, count, err);
	if (ret && gathering->len) {
		drop_text(gathering);
	} else if (ret) {
		forget(gathering);
	} else if (pm_text_ends(gathering->text, gathering->len)) {
		*whole = (struct pm_text){ .bytes = gathering->text, .len = gathering->len };
		gathering->text = NULL;
		forget(gathering);
	} else {
		gathering->next = offset + count;
		list_move(&gathering->node, &gatherings);
		trim_gatherings();
	}
	return ret;
}

static int define(const struct file *file, const char *buf, loff_t offset, size_t count,
		  struct pm_error *err)
{
	struct pm_text text = {};
	int ret;

	mutex_lock(&gather_lock);
	ret = gather(file, buf, offset, count, &text, err);
	mutex_unlock(&gather_lock);

	if (text.bytes) {
		ret = pm_control_define(&text, 1, err);
		kvfree(text.bytes);
	}
	if (ret <= 0)
		return ret;

	if (count >= PAGE_SIZE)
		return pm_fail(err, -E2BIG,
			       "a text of %lu bytes or more would be cut short; use 'pmetrics load FILE', or put it between the lines 'begin' and 'end'",
			       PAGE_SIZE);
	text = (struct pm_text){ .bytes = buf, .len = count };
	return pm_control_define(&text, 1, err);
}

static ssize_t define_write(struct file *file, struct kobject *kobj, pm_bin_attribute *attr,
			    char *buf, loff_t offset, size_t count)
{
	struct pm_error err;

	return pm_write_done(pm_write_allowed(&err) ?: define(file, buf, offset, count, &err),
			     count, &err);
}

struct bin_attribute pm_define_attr = {
	.attr = { .name = "define", .mode = 0200 },
	.write = define_write,
};

void pm_define_exit(void)
{
	while (!list_empty(&gatherings))
		forget(list_first_entry(&gatherings, struct gathering, node));
}

struct loading {
	const struct firmware *files[FILES_MAX];
	struct pm_text texts[FILES_MAX];
	unsigned int n;
};

static int fetch(struct loading *loading, const char *name, struct pm_error *err)
{
	const char *dot = strrchr(name, '.');
	const struct firmware **file;
	char *path;
	int ret;

	if (!IS_REACHABLE(CONFIG_FW_LOADER))
		return pm_fail(err, -EOPNOTSUPP,
			       "this kernel has no firmware loader; use 'pmetrics load FILE', or define");
	if (loading->n == FILES_MAX)
		return pm_fail(err, -E2BIG, "load takes at most %u names at a time", FILES_MAX);
	if (strchr(name, '/') || strlen(name) > NAME_MAX - strlen(SUFFIX))
		return pm_fail(err, -EINVAL,
			       "load takes the NAME of a firmware file pmetrics/NAME" SUFFIX "; for any other path use 'pmetrics load FILE'");

	path = kasprintf(GFP_KERNEL, "pmetrics/%s%s", name,
			 dot && !strcmp(dot, SUFFIX) ? "" : SUFFIX);
	if (!path)
		return -ENOMEM;
	file = &loading->files[loading->n];
	ret = request_firmware_direct(file, path, NULL);
	if (ret) {
		pm_fail(err, ret, "%s was not found in the firmware path, such as /lib/firmware (%pe)",
			path, ERR_PTR(ret));
		kfree(path);
		return ret;
	}
	loading->texts[loading->n++] = (struct pm_text){ path, (*file)->data, (*file)->size };
	return 0;
}

/* Takes all the files, or none. */
int pm_load_files(const char *names, struct pm_error *err)
{
	struct loading *loading = kzalloc(sizeof(*loading), GFP_KERNEL);
	char *copy = kstrdup(names, GFP_KERNEL), *rest = copy, *name;
	int ret = loading && copy ? 0 : -ENOMEM;

	while (!ret && (name = strsep(&rest, ", \t\r\n")))
		if (*name)
			ret = fetch(loading, name, err);
	if (!ret && !loading->n)
		ret = pm_fail(err, -EINVAL, "load needs the name of a file");
	ret = ret ?: pm_control_define(loading->texts, loading->n, err);

	while (loading && loading->n--) {
		release_firmware(loading->files[loading->n]);
		kfree(loading->texts[loading->n].origin);
	}
	kfree(loading);
	kfree(copy);
	return ret;
}
