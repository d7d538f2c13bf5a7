// SPDX-License-Identifier: GPL-2.0
/* The rules that hold for every write, and why the latest was refused. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "export/write.h"

#define CUT_OFFSET	INT_MAX	/* where an open file is left once a write to it was cut */

static DEFINE_MUTEX(last_error_lock);	/* a leaf */
static struct pmet_error last_error;
static bool text_waits;			/* shown in place of @last_error */

/* Checked here, since the worker that may open the events passes every check. */
int pmet_write_allowed(struct pmet_error *err)
{
	pmet_fail(err, 0, "the kernel could not make the change");
	if (perfmon_capable())
		return 0;
	return pmet_fail(err, -EPERM, "writing needs CAP_PERFMON or CAP_SYS_ADMIN");
}

/* bash sends the rest of a text even after its start was refused, so the file remembers. */
bool pmet_write_is_cut(struct file *file, loff_t offset, bool cut)
{
	if (cut)
		vfs_setpos(file, CUT_OFFSET, CUT_OFFSET);
	return cut || offset == CUT_OFFSET;
}

ssize_t pmet_write_done(const struct attribute *attr, int ret, size_t count, struct pmet_error *err)
{
	/* A failed allocation sets no text. */
	if (ret == -ENOMEM)
		pmet_fail_memory(err);
	mutex_lock(&last_error_lock);
	if (ret < 0 || !strcmp(attr->name, "define"))
		text_waits = ret == PMET_WRITE_WAITS;
	if (ret < 0)
		last_error = *err;
	mutex_unlock(&last_error_lock);
	if (ret >= 0)
		return count;
	/* The shell shows only the errno. */
	pr_notice_ratelimited("pmetrics: %s: %s\n", attr->name, err->text);
	return ret;
}

ssize_t pmet_write_text(const struct attribute *attr, const char *buf, size_t count, bool cut,
			int (*store)(const char *text, struct pmet_error *err))
{
	char *text = kstrdup(buf, GFP_KERNEL);
	struct pmet_error err;
	int ret = pmet_write_allowed(&err);

	if (ret)
		goto done;
	if (!store)
		ret = pmet_fail(&err, -EACCES, "%s is read-only", attr->name);
	else if (cut)
		ret = pmet_fail(&err, -E2BIG,
				"a write to %s must come in one piece, shorter than %lu bytes",
				attr->name, PAGE_SIZE);
	else if (count && strlen(buf) < count - 1)
		ret = pmet_fail(&err, -EINVAL, "a write to %s must be text, with no NUL in it",
				attr->name);
	else
		ret = text ? store(strim(text), &err) : -ENOMEM;
done:
	kfree(text);
	return pmet_write_done(attr, ret, count, &err);
}

ssize_t pmet_last_error(char *buf)
{
	ssize_t len;

	mutex_lock(&last_error_lock);
	len = sysfs_emit(buf, "%s\n", !text_waits ? last_error.text :
			 "a text is waiting for its line 'end'; none of it is applied yet");
	mutex_unlock(&last_error_lock);
	return len;
}
