// SPDX-License-Identifier: GPL-2.0
/* pmetrics load: sends a file to "define", between the lines "begin" and "end". */
#include "commands.h"
#include "lang/defs.h"
#include "options.h"
#include "sysfs.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The module counts the lines that it was sent; the user needs those of the file. */
static _Noreturn void die_refused(const char *path, const char *why, unsigned int lines_added)
{
	u64 line;

	if (!starts_with(why, "line "))
		die(STATUS_FAILED, "%s: %s", path, why);
	line = leading_number(why + strlen("line "), &why);
	die(STATUS_FAILED, "%s: line %llu%s", path, line - lines_added, why);
}

int cmd_load(int argc, char **argv)
{
	struct options opts;
	struct buffer text;
	char *file, *refusal;
	const char *path;
	size_t len, skip;
	bool framed;

	options_parse(&opts, argc, argv, 0);
	options_expect(&opts, 1, 1, "a file");
	path = opts.operands[0];
	file = xread_file(path, PM_TEXT_MAX, &len);
	if (!strcmp(path, "-"))
		path = "standard input";

	framed = pm_text_begins(file, len);
	if (framed && !pm_text_ends(file, len))
		die(STATUS_FAILED, "%s has a line 'begin' but no 'end': is it cut short?", path);
	skip = starts_with(file, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

	fputs(framed ? "" : "begin\n", buffer_open(&text));
	fwrite(file + skip, 1, len - skip, text.file);
	fputs(framed ? "" : "\nend\n", text.file);
	buffer_close(&text);

	refusal = sysfs_write("define", text.text, text.len);
	if (refusal)
		die_refused(path, refusal, !framed);
	free(text.text);
	free(file);
	return STATUS_OK;
}
