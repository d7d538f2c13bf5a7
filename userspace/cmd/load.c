// SPDX-License-Identifier: GPL-2.0
/* pmetrics load: sends a file to "define", between the lines "begin" and "end". */
#include "cmd/commands.h"
#include "lang/defs.h"
#include "lib/options.h"
#include "lib/sysfs.h"

/* The module counts the lines that it was sent; the user needs those of the file. */
static _Noreturn void die_refused(const char *path, const char *why)
{
	u64 line;

	if (!starts_with(why, "line "))
		die(STATUS_FAILED, "%s: %s", path, why);
	line = leading_number(why + strlen("line "), &why);
	die(STATUS_FAILED, "%s: line %llu%s", path, line - 1, why);
}

int cmd_load(int argc, char **argv)
{
	struct pmet_nesting last = { 0 };
	struct options opts;
	struct buffer text;
	char *file, *refusal;
	const char *path;
	size_t len;

	options_parse(&opts, argc, argv, 0);
	options_expect(&opts, 1, 1, "a file");
	path = opts.operands[0];
	file = xread_file(path, PMET_TEXT_MAX, &len);
	if (!strcmp(path, "-"))
		path = "standard input";

	pmet_text_depth(file, len, &last, NULL);
	last.depth = 1;
	if (pmet_text_begins(file, len) && pmet_text_depth(file, len, &last, NULL))
		die(STATUS_FAILED, "%s has a line 'begin' but no 'end': is it cut short?", path);
	/* The file's own need not pair up, so they could end the text early, or never. */
	pmet_text_depth(file, len, &(struct pmet_nesting){ 0 }, file);

	fputs("begin\n", buffer_open(&text));
	fwrite(file, 1, len, text.file);
	fputs("\nend\n", text.file);
	buffer_close(&text);

	refusal = sysfs_write("define", text.text, text.len);
	if (refusal)
		die_refused(path, refusal);
	free(text.text);
	free(file);
	return STATUS_OK;
}
