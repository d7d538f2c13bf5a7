/* SPDX-License-Identifier: GPL-2.0 */
/* Each scope of tasks has an account. Finding a task's takes no longer if there are many. */
#ifndef PMET_FEATURES_TASKS_ACCOUNTS_H
#define PMET_FEATURES_TASKS_ACCOUNTS_H

#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>

#include "core/accounting.h"
#include "core/cpu_plan.h"
#include "core/read.h"

#define PMET_ACCOUNT_BITS	11

/**
 * struct pmet_account - a scope of tasks
 * @key: a digest of its cgroup's path, or the address of @process
 * @process: a reference, so that no other process can come by that address; or NULL
 * @parent: the next account that all its tasks are in, or 0
 */
struct pmet_account {
	u64 key;
	struct pid *process;
	u16 parent;
};

/**
 * struct pmet_accounts - those of a plan; only @known changes
 * @table: open addressing: the innermost account for each key
 * @table_bits: its size
 * @has_processes: some account is a process's
 * @known: the ids of cgroups that have run, each with its account below it; or NULL
 * @known_bits: its size
 * @deepest: the level of the deepest cgroup that has an account
 * @row_start: where each kind of core starts in an entry of the shared ring, and its length
 * @at: from 1; account 0 is for all other tasks
 */
struct pmet_accounts {
	u16 *table;
	unsigned int table_bits;
	bool has_processes;
	atomic64_t *known;
	unsigned int known_bits;
	int deepest;
	u32 row_start[PMET_KINDS_MAX + 1];
	struct pmet_account at[];
};

/* The place in the table that has @key, or the empty one where it would go. */
static __always_inline u16 *pmet_account_place(const struct pmet_accounts *accounts, u64 key)
{
	u32 i = hash_64(key, accounts->table_bits);

	while (accounts->table[i] && accounts->at[accounts->table[i]].key != key)
		i = (i + 1) & (BIT(accounts->table_bits) - 1);
	return &accounts->table[i];
}

/* For a cgroup that has yet to be looked up. No task's accounts come to this. */
#define PMET_UNKNOWN_ACCOUNTS	U32_MAX

#ifdef CONFIG_CGROUPS
static inline atomic64_t *pmet_known_cgroup(const struct pmet_accounts *accounts, u64 id)
{
	return &accounts->known[hash_64(id, accounts->known_bits)];
}

static __always_inline u32 pmet_known_account(const struct pmet_accounts *accounts,
					      struct task_struct *task)
{
	u64 id = cgroup_id(task_dfl_cgroup(task));
	u64 entry = atomic64_read(pmet_known_cgroup(accounts, id));

	return likely(entry >> PMET_ACCOUNT_BITS == id) ? entry & (BIT(PMET_ACCOUNT_BITS) - 1) :
							  PMET_UNKNOWN_ACCOUNTS;
}
#else
static inline u32 pmet_known_account(const struct pmet_accounts *accounts, struct task_struct *task)
{
	return 0;
}
#endif

/* In the upper half, where it stands beside a cgroup's. */
static __always_inline u32 pmet_process_account(const struct pmet_accounts *accounts,
						struct task_struct *task)
{
	const struct pid *pid;

	if (!accounts->has_processes)
		return 0;
	pid = READ_ONCE(task->signal->pids[PIDTYPE_TGID]);
	return (u32)*pmet_account_place(accounts, (unsigned long)pid) << 16;
}

/*
 * A task's innermost cgroup account, with its process's in the upper half. Preemption is
 * off. The first calls nothing, and so gives PMET_UNKNOWN_ACCOUNTS where the second works.
 */
static __always_inline u32 pmet_known_accounts_of(const struct pmet_accounts *accounts,
						  struct task_struct *task)
{
	if (is_idle_task(task))
		return 0;
	return pmet_process_account(accounts, task) |
	       (accounts->known ? pmet_known_account(accounts, task) : 0);
}

u32 pmet_accounts_of(const struct pmet_accounts *accounts, struct task_struct *task);
int pmet_accounts_attach(struct pmet_plan *plan, const struct pmet_plan *old);
bool pmet_account_exists(const struct pmet_plan *plan, const struct pmet_scope *scope);

#endif
