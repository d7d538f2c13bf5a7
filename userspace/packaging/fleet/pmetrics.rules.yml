# SPDX-License-Identifier: GPL-2.0
groups:
  # A gauge tells of one window in each scrape, but totals miss nothing. A ratio
  # for many machines is one of sums: a mean of ratios would overweigh idle ones.
  - name: pmetrics.records
    rules:
      # Each count is in one of these three, whatever --scope is.
      - record: instance_event:pmetrics_events:rate5m
        expr: >
          sum by (job, instance, event)
          (rate({__name__=~"pmetrics_(cpu|package|system)_events_total"}[5m]))

      - record: instance:pmetrics_ipc:ratio_rate5m
        expr: >
          instance_event:pmetrics_events:rate5m{event="instructions"}
          / ignoring (event)
          (instance_event:pmetrics_events:rate5m{event="cycles"} > 0)

      # Only machines that count both events take part.
      - record: job:pmetrics_ipc:ratio_rate5m
        expr: >
          sum by (job) (instance_event:pmetrics_events:rate5m{event="instructions"}
            and ignoring (event) instance:pmetrics_ipc:ratio_rate5m > 0)
          /
          sum by (job) (instance_event:pmetrics_events:rate5m{event="cycles"}
            and ignoring (event) instance:pmetrics_ipc:ratio_rate5m > 0)

  - name: pmetrics.alerts
    rules:
      - alert: PmetricsStalled
        expr: changes(pmetrics_windows_total[5m]) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No window has finished on {{ $labels.instance }}; run pmetrics doctor."

      - alert: PmetricsNoData
        expr: pmetrics_missing_values > 0 unless pmetrics_coverage_ratio
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.metric }} has no data on {{ $labels.instance }}; run pmetrics explain."

      - alert: PmetricsLowCoverage
        expr: pmetrics_coverage_ratio < 0.1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.metric }} is counted under 10% of the time on {{ $labels.instance }}."

      # The module sees every window, so this catches what falls between scrapes.
      - alert: PmetricsAlarm
        expr: pmetrics_alarm_raised == 1 or increase(pmetrics_alarms_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The alarm {{ $labels.alarm }} was raised on {{ $labels.instance }}."

      - alert: PmetricsLowIpc
        expr: >
          instance:pmetrics_ipc:ratio_rate5m
          < on (job) group_left 0.5 * job:pmetrics_ipc:ratio_rate5m
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} runs at under half the IPC of its fleet."
