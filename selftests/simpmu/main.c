// SPDX-License-Identifier: GPL-2.0
/* Loading, unloading and the files in /proc/simpmu. */
#include "simpmu.h"

#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

static char *machine = "zen";
module_param(machine, charp, 0444);
MODULE_PARM_DESC(machine, "The machine to simulate");

static struct proc_dir_entry *proc_dir;

/* Runs one line. The write is short, so the writer comes back with the next. */
static ssize_t control_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char *text = memdup_user_nul(from, min_t(size_t, size, PAGE_SIZE));
	size_t len;
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);

	len = strcspn(text, "\n");
	mutex_lock(&sim_command_lock);
	err = len < PAGE_SIZE ? sim_run_line(text, len) : -E2BIG;
	mutex_unlock(&sim_command_lock);
	kfree(text);
	return err ?: (ssize_t)min(len + 1, size);
}

static const struct proc_ops control_ops = {
	.proc_write = control_write,
};

static int build_machine(void)
{
	struct sim_unit *unit;
	int err;

	mutex_lock(&sim_command_lock);
	err = sim_run_text(machine);
	list_for_each_entry(unit, &sim_units, node)
		err = err ?: sim_unit_register(unit, -1, 0);
	mutex_unlock(&sim_command_lock);
	return err;
}

static void tear_down(void)
{
	proc_remove(proc_dir);
	sim_faults_exit();
	sim_units_exit();
}

static int __init simpmu_init(void)
{
	int err = sim_units_init();

	if (err)
		return err;
	err = sim_faults_init();
	if (err) {
		sim_units_exit();
		return err;
	}

	err = build_machine();
	if (err)
		goto fail;

	err = -ENOMEM;
	proc_dir = proc_mkdir("simpmu", NULL);
	if (!proc_dir ||
	    !proc_create("control", 0200, proc_dir, &control_ops) ||
	    !proc_create_single("stats", 0400, proc_dir, sim_show_stats) ||
	    !proc_create_single("events", 0400, proc_dir, sim_show_events) ||
	    !proc_create_single("spans", 0400, proc_dir, sim_show_spans))
		goto fail;

	pr_info("the PMUs of machine %s are simulated\n", machine);
	return 0;
fail:
	tear_down();
	return err;
}
module_init(simpmu_init);

static void __exit simpmu_exit(void)
{
	tear_down();
}
module_exit(simpmu_exit);

MODULE_DESCRIPTION("Simulated PMUs, for tests");
MODULE_LICENSE("GPL");
