// SPDX-License-Identifier: GPL-2.0
/*
 * A cgroup's account goes by its path, and holds no cgroup. So it needs no news of
 * cgroups that come and go, and a service that is restarted loses nothing.
 */
#include <linux/log2.h>
#include <linux/slab.h>

#include "features/tasks/accounts.h"
#include "pmu/hash.h"

#define ROOT_KEY	1	/* no address of a process */
#define KNOWN_MIN	1024U	/* cgroups outside all scopes need their places too */
#define KNOWN_EACH	8

static_assert(!(PMET_SCOPES_MAX >> PMET_ACCOUNT_BITS));

#ifdef CONFIG_CGROUPS
/* A cgroup is never renamed and its id never reused, so its path need be looked at only once. */
static u32 learn_cgroup(const struct pmet_accounts *accounts, struct task_struct *task)
{
	u32 account = *pmet_account_place(accounts, ROOT_KEY), inner;
	struct cgroup *cgroup = task_dfl_cgroup(task);
	u64 key = ROOT_KEY, id = cgroup_id(cgroup);
	const char *name;
	int level;

	for (level = 1; level <= min(cgroup->level, accounts->deepest); level++) {
		name = rcu_dereference_raw(cgroup->ancestors[level]->kn->name);
		key = pmet_hash(key, name, strlen(name));
		inner = *pmet_account_place(accounts, key);
		if (inner)
			account = inner;
	}
	atomic64_set(pmet_known_cgroup(accounts, id), id << PMET_ACCOUNT_BITS | account);
	return account;
}

/* Not cgroup_get_from_path(), which would start from the caller's namespace. */
static bool cgroup_exists(const char *path)
{
	char *copy = kstrdup(path, GFP_KERNEL), *rest = copy, *name;
	struct kernfs_node *dir = cgrp_dfl_root.cgrp.kn, *child;
	bool exists;

	kernfs_get(dir);
	while (dir && (name = strsep(&rest, "/"))) {
		if (!*name)
			continue;
		child = kernfs_type(dir) == KERNFS_DIR ? kernfs_find_and_get(dir, name) : NULL;
		kernfs_put(dir);
		dir = child;
	}
	exists = copy && dir && kernfs_type(dir) == KERNFS_DIR;
	kernfs_put(dir);
	kfree(copy);
	return exists;
}
#else
static u32 learn_cgroup(const struct pmet_accounts *accounts, struct task_struct *task)
{
	return 0;
}

static bool cgroup_exists(const char *path)
{
	return false;
}
#endif

u32 pmet_accounts_of(const struct pmet_accounts *accounts, struct task_struct *task)
{
	u32 known = pmet_known_accounts_of(accounts, task);

	if (known != PMET_UNKNOWN_ACCOUNTS)
		return known;
	return pmet_process_account(accounts, task) | learn_cgroup(accounts, task);
}

bool pmet_account_exists(const struct pmet_plan *plan, const struct pmet_scope *scope)
{
	struct task_struct *leader;
	bool exists;

	if (scope->def->members == PMET_MEMBERS_CGROUP)
		return cgroup_exists(scope->def->formula);
	rcu_read_lock();
	leader = pid_task(plan->accounts->at[scope->account].process, PIDTYPE_TGID);
	exists = leader && atomic_read(&leader->signal->live);
	rcu_read_unlock();
	return exists;
}

/* Returns the key of @path, and gives the innermost account of the cgroups above it. */
static u64 walk_path(struct pmet_accounts *accounts, const char *path, u16 *above)
{
	u64 key = ROOT_KEY;
	int level = 0;
	size_t len;

	*above = 0;
	for (; *path && path[1]; path += 1 + len) {
		if (*pmet_account_place(accounts, key))
			*above = *pmet_account_place(accounts, key);
		len = strcspn(path + 1, "/");
		key = pmet_hash(key, path + 1, len);
		level++;
	}
	accounts->deepest = max(accounts->deepest, level);
	return key;
}

/* A number is looked up once, for the plan that its definition first appears in. */
static struct pid *process_of(const struct pmet_scope *scope, const struct pmet_plan *old)
{
	const struct pmet_scope *was = old ? pmet_plan_scope(old, scope) : NULL;

	if (was && was->def == scope->def)
		return get_pid(old->accounts->at[was->account].process);
	return pmet_scope_find_process(scope->def);
}

/* Of two scopes that stand for the same, the later counts as within the earlier. */
static void open_account(struct pmet_accounts *accounts, const struct pmet_scope *scope,
			 const struct pmet_plan *old)
{
	struct pmet_account *account = &accounts->at[scope->account];
	u16 *place;

	if (scope->def->members == PMET_MEMBERS_CGROUP) {
		account->key = walk_path(accounts, scope->def->formula, &account->parent);
	} else {
		account->process = process_of(scope, old);
		account->key = (unsigned long)account->process;
		accounts->has_processes = true;
		if (!account->process)
			return;
	}
	place = pmet_account_place(accounts, account->key);
	account->parent = *place;
	*place = scope->account;
}

static void detach_accounts(struct pmet_plan *plan)
{
	unsigned int i;

	for (i = 1; i <= plan->nr_accounts; i++)
		put_pid(plan->accounts->at[i].process);
}

int pmet_accounts_attach(struct pmet_plan *plan, const struct pmet_plan *old)
{
	struct pmet_arena *arena = &plan->arena;
	const struct pmet_scope *scope;
	struct pmet_accounts *accounts;
	struct pmet_account *account;
	unsigned int nr_cgroups = 0;

	accounts = pmet_arena_alloc(arena, 1, struct_size(accounts, at, plan->nr_accounts + 1));
	if (!accounts)
		return -ENOMEM;
	accounts->table_bits = order_base_2(plan->nr_accounts) + 2;
	accounts->table = pmet_arena_alloc(arena, BIT(accounts->table_bits), sizeof(u16));
	if (!accounts->table)
		return -ENOMEM;
	plan->accounts = accounts;
	pmet_plan_on_release(plan, detach_accounts);

	pmet_for_each_named_scope(scope, plan)
		if (scope->account)
			open_account(accounts, scope, old);
	pmet_for_each_named_scope(scope, plan) {
		if (!scope->account || scope->def->members != PMET_MEMBERS_CGROUP)
			continue;
		nr_cgroups++;
		account = &accounts->at[scope->account];
		if (!account->parent)
			walk_path(accounts, scope->def->formula, &account->parent);
	}
	if (!nr_cgroups)
		return 0;
	accounts->known_bits = order_base_2(max(KNOWN_EACH * nr_cgroups, KNOWN_MIN));
	accounts->known = pmet_arena_alloc(arena, BIT(accounts->known_bits), sizeof(atomic64_t));
	return accounts->known ? 0 : -ENOMEM;
}
