// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/child.h"

#define STATUS_NOT_EXECUTABLE	126
#define STATUS_NOT_FOUND	127
#define STATUS_SIGNALLED	128

static sigset_t caught, first_mask;

void child_catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	/* Were it ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&caught, SIGCHLD);
	/* But one that nohup has us ignore stays so. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signals[i] == SIGINT ||
		    (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN))
			sigaddset(&caught, signals[i]);
	sigprocmask(SIG_BLOCK, &caught, &first_mask);
}

int child_pending_signal(void)
{
	sigset_t ending = caught;
	int number;

	sigdelset(&ending, SIGCHLD);
	number = sigtimedwait(&ending, NULL, &(struct timespec){});
	return number < 0 ? 0 : number;
}

void child_fork(struct child *child, char **command)
{
	int go[2], failure[2], error;

	fflush(NULL);
	*child = (struct child){ .ours = true };
	child->pid = pipe2(go, O_CLOEXEC) || pipe2(failure, O_CLOEXEC) ? -1 : fork();
	if (child->pid < 0)
		die(STATUS_FAILED, "cannot start %s: %m", *command);
	if (child->pid) {
		close(go[0]);
		close(failure[1]);
		child->go = go[1];
		child->failure = failure[0];
		return;
	}

	close(go[1]);
	if (read(go[0], &error, 1) != 1)
		_exit(STATUS_FAILED);
	sigprocmask(SIG_SETMASK, &first_mask, NULL);
	execvp(*command, command);
	error = errno;
	write_all(failure[1], &error, sizeof(error));
	_exit(STATUS_FAILED);
}

void child_release(struct child *child, const char *name)
{
	int error;

	write_all(child->go, "", 1);
	if (read(child->failure, &error, sizeof(error)) == sizeof(error))
		die(error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE, "cannot run %s: %s",
		    name, strerror(error));
	close(child->go);
	close(child->failure);
}

/* Someone else's process is a zombie until its own parent has waited for it. */
static bool has_exited(pid_t pid)
{
	char *path = xasprintf("/proc/%d/status", (int)pid);
	char *status = read_file(path, 1 << 20, NULL);
	bool exited = status ? strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n") :
			       kill(pid, 0) && errno == ESRCH;

	free(status);
	free(path);
	return exited;
}

int child_wait(struct child *child, bool patient)
{
	const struct timespec glance = { .tv_nsec = 100000000 };
	bool stranger = child->pid && !child->ours;
	siginfo_t info;
	int status;

	for (;;) {
		if (stranger && has_exited(child->pid))
			return STATUS_OK;
		if (sigtimedwait(&caught, &info, stranger ? &glance : NULL) < 0)
			continue;
		if (info.si_signo != SIGCHLD) {
			child->signal = info.si_signo;
			/* A Ctrl-C has reached the command too. */
			if (child->ours && (info.si_signo != SIGINT || info.si_code != SI_KERNEL))
				kill(child->pid, info.si_signo);
			if (!patient)
				return child->ours ? STATUS_SIGNALLED + info.si_signo : STATUS_OK;
		} else if (child->ours && waitpid(child->pid, &status, WNOHANG) > 0) {
			return WIFEXITED(status) ? WEXITSTATUS(status) :
						   STATUS_SIGNALLED + WTERMSIG(status);
		}
	}
}
