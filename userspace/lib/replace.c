// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/replace.h"

static bool set_access(int fd, const struct stat *old)
{
	mode_t mask = umask(0);

	umask(mask);
	if (!old)
		return !fchmod(fd, 0666 & ~mask);
	/* Only root can give a file away; others may still keep its group. */
	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid))
		return !fchmod(fd, old->st_mode & 0707);
	return !fchmod(fd, old->st_mode & 0777);
}

/* Returns an errno. */
static int write_and_rename(const char *path, const struct stat *old, const char *data,
			    size_t len, bool durable)
{
	/* The ending keeps node_exporter, which reads *.prom, off a half-written file. */
	char *temporary = xasprintf("%s.XXXXXX", path);
	int fd = mkstemp(temporary), error = 0;

	if (fd < 0 || !set_access(fd, old) || !write_all(fd, data, len) || (durable && fsync(fd)))
		error = errno;
	if (fd >= 0 && close(fd) && !error)
		error = errno;
	if (!error && rename(temporary, path))
		error = errno;
	if (fd >= 0 && error)
		unlink(temporary);
	free(temporary);
	return error;
}

static int write_in_place(const char *path, const char *data, size_t len)
{
	int fd = open(path, O_WRONLY);
	int error = fd >= 0 && write_all(fd, data, len) ? 0 : errno;

	close(fd);
	return error;
}

/* A symbolic link stays, and its target is replaced, even if that is yet to be made. */
static char *follow_links(const char *path)
{
	char *current = xasprintf("%s", path), link[PATH_MAX];
	int len;

	for (int i = 0; i < MAXSYMLINKS && (len = readlink(current, link, sizeof(link))) > 0; i++) {
		char *slash = *link == '/' ? NULL : strrchr(current, '/');
		char *next = xasprintf("%.*s%.*s", slash ? (int)(slash + 1 - current) : 0, current,
				       len, link);

		free(current);
		current = next;
	}
	return current;
}

static _Noreturn void die_writing(const char *path, int error)
{
	die(error == EACCES ? STATUS_DENIED : STATUS_FAILED, "cannot write %s: %s", path,
	    strerror(error));
}

void redirect_output(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0)
		die_writing(path, errno);
}

void remove_file(const char *path)
{
	char *target = follow_links(path);
	struct stat st;

	/* In a directory that is not ours, it can at least be emptied. */
	if (!stat(target, &st) && S_ISREG(st.st_mode) && unlink(target))
		close(open(target, O_WRONLY | O_TRUNC));
	free(target);
}

void replace_file(const char *path, const char *data, size_t len, bool durable)
{
	struct stat old;
	bool exists = !stat(path, &old);
	int error;

	if (exists && !S_ISREG(old.st_mode)) {
		/* A pipe or a device must stay what it is. */
		error = write_in_place(path, data, len);
	} else {
		char *target = follow_links(path);
		sigset_t all, before;

		/* A limit on file sizes is an error like any other. */
		sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
		/* Leave no temporary file behind. */
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, &before);
		error = write_and_rename(target, exists ? &old : NULL, data, len, durable);
		sigprocmask(SIG_SETMASK, &before, NULL);
		free(target);
	}
	if (error)
		die_writing(path, error);
}

void check_replaceable(const char *path)
{
	char *copy = xasprintf("%s", path);

	if (access(path, W_OK) && (errno != ENOENT || access(dirname(copy), W_OK)))
		die(errno == EACCES ? STATUS_DENIED : STATUS_FAILED, "cannot write %s: %m", path);
	free(copy);
}
