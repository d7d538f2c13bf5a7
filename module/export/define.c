// SPDX-License-Identifier: GPL-2.0
/*
 * The ways in for definitions: "define" and "load".
 *
 * The kernel cannot see where a writer's input ends, so each write to "define"
 * is a text of its own, unless it starts with the line "begin". Then it is
 * gathered until the matching "end". sysfs tells us of neither open nor close:
 * a write belongs to a gathering if it has the same file and the next offset.
 */
#include <linux/firmware.h>
#include <linux/slab.h>

#include "compat.h"
#include "core/control.h"
#include "export/define.h"
#include "export/write.h"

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
 * @nesting: how far "begin" and "end" have been counted
 * @why: it was dropped
 */
struct gathering {
	struct list_head node;
	const struct file *file;
	loff_t next;
	char *text;
	size_t len, size;
	struct pmet_nesting nesting;
	struct pmet_error why;
};

/* Covers the list and its entries. Taken before the control lock. */
static DEFINE_MUTEX(gather_lock);
static LIST_HEAD(gatherings);

static void drop_gathering(struct gathering *gathering)
{
	kvfree(gathering->text);
	gathering->text = NULL;
}

static void free_gathering(struct gathering *gathering)
{
	list_del(&gathering->node);
	kvfree(gathering->text);
	kfree(gathering);
}

/* Also makes room for one more. */
static struct gathering *find_gathering(const struct file *file, loff_t offset, bool begins)
{
	struct gathering *gathering, *next, *found = NULL;
	unsigned int live = 0, dropped = 0;

	list_for_each_entry_safe(gathering, next, &gatherings, node) {
		if (gathering->file == file) {
			/* Otherwise its writer has gone, or is starting afresh after a refusal. */
			if (offset && gathering->next == offset && (gathering->text || !begins))
				found = gathering;
			else
				free_gathering(gathering);
		} else if (gathering->text && begins && ++live >= GATHERINGS_MAX) {
			drop_gathering(gathering);
			pmet_fail(&gathering->why, 0,
				  "nothing was applied: more than %u texts were begun at once",
				  GATHERINGS_MAX);
		} else if (!gathering->text && ++dropped > DROPPED_MAX) {
			free_gathering(gathering);
		}
	}
	return found;
}

/* Returns PMET_WRITE_WAITS until the text is complete. */
static int gather_text(struct gathering *gathering, const char *buf, size_t count)
{
	struct pmet_text whole = { .len = gathering->len + count };
	char *text;

	if (whole.len > PMET_TEXT_MAX + PMET_FRAMING_MAX)
		return pmet_fail(&gathering->why, -EFBIG,
				 "a text may have at most %u bytes (4 MiB)", PMET_TEXT_MAX);
	if (whole.len > gathering->size) {
		gathering->size = min_t(size_t, 2 * whole.len, PMET_TEXT_MAX + PMET_FRAMING_MAX);
		text = kvmalloc(gathering->size, GFP_KERNEL);
		if (!text)
			return -ENOMEM;
		if (gathering->text)
			memcpy(text, gathering->text, gathering->len);
		kvfree(gathering->text);
		gathering->text = text;
	}
	memcpy(gathering->text + gathering->len, buf, count);
	gathering->len = whole.len;
	whole.bytes = gathering->text;
	if (pmet_text_depth(whole.bytes, whole.len, &gathering->nesting, NULL))
		return PMET_WRITE_WAITS;
	return pmet_control_define(&whole, 1, &gathering->why);
}

static int define_text(struct file *file, const char *buf, loff_t offset, size_t count,
		       struct pmet_error *err)
{
	bool begins = pmet_text_begins(buf, count);
	struct gathering *gathering = find_gathering(file, offset, begins);
	int ret;

	if (!gathering && !begins) {
		if (pmet_write_is_cut(file, offset, count >= PAGE_SIZE))
			return pmet_fail(err, -E2BIG,
					 "a text of %lu bytes or more would be cut short; use 'pmetrics load FILE', or put it between the lines 'begin' and 'end'",
					 PAGE_SIZE);
		return pmet_control_define(&(struct pmet_text){ .bytes = buf, .len = count }, 1,
					   err);
	}
	if (!gathering) {
		gathering = kzalloc(sizeof(*gathering), GFP_KERNEL);
		if (!gathering)
			return -ENOMEM;
		gathering->file = file;
		/* A failed allocation sets no text. */
		pmet_fail_memory(&gathering->why);
		list_add(&gathering->node, &gatherings);
	}

	ret = gathering->len && !gathering->text ? -ECANCELED : gather_text(gathering, buf, count);
	if (ret == PMET_WRITE_WAITS) {
		gathering->next = offset + count;
		list_move(&gathering->node, &gatherings);
	} else if (ret) {
		/* It is remembered, since sendfile() offers a refused page again. */
		*err = gathering->why;
		drop_gathering(gathering);
	} else {
		free_gathering(gathering);
	}
	return ret;
}

static ssize_t define_write(struct file *file, struct kobject *kobj, pmet_bin_attribute *attr,
			    char *buf, loff_t offset, size_t count)
{
	struct pmet_error err;
	int ret = pmet_write_allowed(&err);

	mutex_lock(&gather_lock);
	if (!ret)
		ret = define_text(file, buf, offset, count, &err);
	mutex_unlock(&gather_lock);
	return pmet_write_done(&attr->attr, ret, count, &err);
}

struct bin_attribute pmet_define_attr = {
	.attr = { .name = "define", .mode = 0200 },
	.write = define_write,
};

void pmet_define_exit(void)
{
	while (!list_empty(&gatherings))
		free_gathering(list_first_entry(&gatherings, struct gathering, node));
}

struct loading {
	const struct firmware *files[FILES_MAX];
	struct pmet_text texts[FILES_MAX];
	unsigned int n;
};

static int fetch_file(struct loading *loading, const char *name, struct pmet_error *err)
{
	const char *dot = strrchr(name, '.');
	const struct firmware **file;
	char *path;
	int ret;

	if (!IS_REACHABLE(CONFIG_FW_LOADER))
		return pmet_fail(err, -EOPNOTSUPP,
				 "this kernel has no firmware loader; use 'pmetrics load FILE', or define");
	if (loading->n == FILES_MAX)
		return pmet_fail(err, -E2BIG, "load takes at most %u names at a time", FILES_MAX);
	if (strchr(name, '/') || strlen(name) > NAME_MAX - strlen(SUFFIX))
		return pmet_fail(err, -EINVAL,
				 "load takes the NAME of a firmware file pmetrics/NAME" SUFFIX "; for any other path use 'pmetrics load FILE'");

	path = kasprintf(GFP_KERNEL, "pmetrics/%s%s", name,
			 dot && !strcmp(dot, SUFFIX) ? "" : SUFFIX);
	if (!path)
		return -ENOMEM;
	file = &loading->files[loading->n];
	ret = request_firmware_direct(file, path, NULL);
	if (ret) {
		pmet_fail(err, ret,
			  "%s was not found in the firmware path, such as /lib/firmware (%pe)",
			  path, ERR_PTR(ret));
		kfree(path);
		return ret;
	}
	loading->texts[loading->n++] = (struct pmet_text){ path, (*file)->data, (*file)->size };
	return 0;
}

/* Takes all the files, or none. */
int pmet_load_files(const char *names, struct pmet_error *err)
{
	struct loading *loading = kzalloc(sizeof(*loading), GFP_KERNEL);
	char *copy = kstrdup(names, GFP_KERNEL), *rest = copy, *name;
	int ret = loading && copy ? 0 : -ENOMEM;

	while (!ret && (name = strsep(&rest, ", \t\r\n")))
		if (*name)
			ret = fetch_file(loading, name, err);
	if (!ret && !loading->n)
		ret = pmet_fail(err, -EINVAL, "load needs the name of a file");
	if (!ret)
		ret = pmet_control_define(loading->texts, loading->n, err);

	while (loading && loading->n--) {
		release_firmware(loading->files[loading->n]);
		kfree(loading->texts[loading->n].origin);
	}
	kfree(loading);
	kfree(copy);
	return ret;
}
