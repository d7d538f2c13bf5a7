/* SPDX-License-Identifier: GPL-2.0 */
/* The command that stat and pause run. */
#ifndef PMET_CHILD_H
#define PMET_CHILD_H

#include <sys/types.h>

#include "lib/util.h"

/**
 * struct child - a process that is waited for
 * @pid: its number, or 0 to wait only for a signal
 * @ours: we have started it
 * @go: a pipe on which it waits to run the command
 * @failure: one on which it says why it could not
 * @signal: that we were sent while we waited, or 0
 */
struct child {
	pid_t pid;
	bool ours;
	int go, failure;
	int signal;
};

/* From now on, the signals that would end us are left for child_wait(). */
void child_catch_signals(void);

/* Takes one that has come since the last wait, or returns 0. */
int child_pending_signal(void);

/* It waits, and exits without running @command if we do. */
void child_fork(struct child *child, char **command);

/* Returns once it runs the command. Exits as a shell would if it cannot. */
void child_release(struct child *child, const char *name);

/*
 * Returns its status as a shell gives it, when it ends. A signal to us is passed on
 * to it, and ends the wait too unless @patient.
 */
int child_wait(struct child *child, bool patient);

#endif
