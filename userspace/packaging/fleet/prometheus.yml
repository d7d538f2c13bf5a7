# SPDX-License-Identifier: GPL-2.0
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - pmetrics.rules.yml

scrape_configs:
  # Devices that serve pmetrics.cgi.
  - job_name: appliances
    metrics_path: /cgi-bin/metrics
    static_configs:
      - targets: ["device1.example:8080", "device2.example:8080"]

  # Machines that run pmetrics-textfile beside node_exporter.
  - job_name: servers
    static_configs:
      - targets: ["server1.example:9100"]
