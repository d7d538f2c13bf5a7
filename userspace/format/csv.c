// SPDX-License-Identifier: GPL-2.0
/* CSV: a line for each value. New columns go at the end. */
#include "format/format.h"
#include "lib/text.h"

void format_csv(struct stream *stream, const struct view *view)
{
	const struct records *r = &view->records;
	FILE *out = stream->out;

	if (!stream->continued)
		fputs("window,time,scope,metric,value,unit,state,reason,coverage,duration\n", out);

	for_each_value(value, r) {
		char place[PLACE_NAME_MAX], number[PMET_NUM_TEXT_MAX] = "";

		if (value->window)
			fprintf(out, "%llu", value->window);
		fputc(',', out);
		if (value->time_ns)
			fputs(seconds_text(value->time_ns / 1000), out);
		fprintf(out, ",%s,", place_name(place, value->place));
		text_put_csv(out, r->metrics[value->metric].name);
		if (value_has_number(value))
			pmet_num_format(number, &value->number);
		fprintf(out, ",%s,", number);
		text_put_csv(out, r->metrics[value->metric].unit);
		fprintf(out, ",%s,%s,", state_name(value), reason_name(value));
		if (value_has_number(value))
			fprintf(out, "%s,%s\n",
				coverage_text(value->coverage), seconds_text(value->length_us));
		else
			fputs(",\n", out);
	}
}
