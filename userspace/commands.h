/* SPDX-License-Identifier: GPL-2.0 */
/*
 * argv[0] is the command's name. Each returns an enum status. main() has dealt
 * with --help, and checks afterwards that standard output was written.
 */
#ifndef PM_COMMANDS_H
#define PM_COMMANDS_H

int cmd_check(int argc, char **argv);
int cmd_eval(int argc, char **argv);

#endif
