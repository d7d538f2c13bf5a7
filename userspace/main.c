// SPDX-License-Identifier: GPL-2.0
/* Picks the command, and holds the help. */
#include "commands.h"
#include "util.h"

#define VERSION "1.0"

#pragma weak cmd_check
#pragma weak cmd_eval

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary, *arguments, *options;
} commands[] = {
	{ "check", cmd_check, "check a file of definitions, with no module", "FILE",
	  "      --cpuid ID      the CPU that 'for' lines are matched against\n"
	  "      --pmu NAME      the core PMU of a hybrid CPU\n" },
	{ "eval", cmd_eval, "evaluate a file of definitions on given counts",
	  "FILE --counts COUNTS",
	  "      --counts COUNTS lines of NAME<TAB>NUMBER\n"
	  "      --cpuid ID      the CPU that 'for' lines are matched against\n"
	  "      --pmu NAME      the core PMU of a hybrid CPU\n" },
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].run && !strcmp(commands[i].name, name))
			return &commands[i];
	die(STATUS_USAGE, "%s is not a command; see 'pmetrics --help'", name);
}

static int help(const struct command *command)
{
	if (command) {
		printf("Usage: pmetrics %s %s\n%s\n\n%s", command->name, command->arguments,
		       command->summary, command->options);
		return STATUS_OK;
	}
	puts("Usage: pmetrics COMMAND [OPTION...]\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-9s%s\n", commands[i].name, commands[i].summary);
	return STATUS_OK;
}

static int run(int argc, char **argv)
{
	const struct command *command;

	if (argc < 2 || !strcmp(argv[1], "--help"))
		return help(NULL);
	if (!strcmp(argv[1], "--version")) {
		puts("pmetrics " VERSION);
		return STATUS_OK;
	}
	command = find_command(argv[1]);
	for (int i = 2; i < argc; i++)
		if (!strcmp(argv[i], "--help"))
			return help(command);
	return command->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		die(STATUS_FAILED, "cannot write the output: %m");
	return status;
}
