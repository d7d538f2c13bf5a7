#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Serves pmetrics to Prometheus. For busybox httpd, install it as cgi-bin/metrics.
PATH=$PATH:/usr/local/bin:/usr/bin:/bin

# A failure must fail the scrape, so nothing is sent until all is read.
if body=$(pmetrics show --format prometheus --scope 'package,system,scopes/*' 2>&1); then
	printf 'Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\r\n'
else
	printf 'Status: 503 Service Unavailable\r\nContent-Type: text/plain\r\n\r\n'
fi
printf '%s\n' "$body"
