// SPDX-License-Identifier: GPL-2.0
/* Records: a file as it was read, or the runs of stat as the windows of a history. */
#include <sys/param.h>

#include "format/format.h"

static void put_text(FILE *out, enum pmetrics_record_type type, u32 id, const char *text)
{
	size_t len = MIN(strlen(text), UINT16_MAX);

	for (size_t offset = 0; offset < len; offset += PMETRICS_TEXT_BYTES) {
		struct pmetrics_record record = { .type = type, .text = { id, offset, len } };

		memcpy(record.text.bytes, text + offset, MIN(len - offset, PMETRICS_TEXT_BYTES));
		fwrite(&record, sizeof(record), 1, out);
	}
}

static void put_value(FILE *out, const struct records *r, const struct value *value)
{
	struct pmetrics_record record = {
		PMETRICS_RECORD_VALUE, value->place.scope, value->state, value->reason,
		.value = {
			value->metric, value->place.instance, value->coverage, value->window,
			value->time_ns, { value->number.frac, value->number.lo, value->number.hi },
			value->length_us,
		},
	};

	while (value->place.name && r->scopes[record.value.scope_id].name != value->place.name)
		record.value.scope_id++;
	fwrite(&record, sizeof(record), 1, out);
}

void format_raw(struct stream *stream, const struct view *view)
{
	const struct records *r = &view->records;
	struct pmetrics_record first = {
		.type = PMETRICS_RECORD_HEADER,
		.header = {
			PMETRICS_MAGIC, PMETRICS_VERSION, sizeof(first),
			.window = r->window, .time_ns = r->time_ns, .depth = r->window,
		},
	};
	struct buffer body;

	if (view->bytes) {
		fwrite(view->bytes, 1, view->size, stream->out);
		return;
	}

	buffer_open(&body);
	for (size_t i = 0; i < r->nr_metrics; i++) {
		put_text(body.file, PMETRICS_RECORD_METRIC_NAME, i, r->metrics[i].name);
		put_text(body.file, PMETRICS_RECORD_METRIC_UNIT, i, r->metrics[i].unit);
	}
	for (size_t i = 0; i < r->nr_scopes; i++)
		put_text(body.file, PMETRICS_RECORD_SCOPE_NAME, i, r->scopes[i].name);
	for_each_value(value, r)
		put_value(body.file, r, value);
	buffer_close(&body);

	first.header.nr_records = 1 + body.len / sizeof(first);
	fwrite(&first, sizeof(first), 1, stream->out);
	fwrite(body.text, 1, body.len, stream->out);
	free(body.text);
}
