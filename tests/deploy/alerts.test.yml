# Cases for `promtool test rules`. A series has one value a minute, and a test without alerts expects none.
rule_files: [../../deploy/alerts.yml]

tests:
  - name: a server that is down, beside one that is up
    interval: 1m
    input_series:
      - { series: 'up{job="shapes", instance="a"}', values: 1x4 0+0x10 }
      - { series: 'up{job="shapes", instance="b"}', values: 1x15 }
    alert_rule_test:
      - { alertname: ShapesDown, eval_time: 6m }
      - alertname: ShapesDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: shapes, instance: a, severity: critical }
            exp_annotations:
              summary: Prometheus cannot read /metrics. Check the process, the scrape job and its bearer token.

  - name: a job that is not scraped at all
    interval: 1m
    input_series:
      - { series: 'up{job="other"}', values: 1x5 }
    alert_rule_test:
      - { alertname: ShapesDown, eval_time: 1m }
      - alertname: ShapesDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: shapes, severity: critical }
            exp_annotations:
              summary: Prometheus cannot read /metrics. Check the process, the scrape job and its bearer token.

  - name: a halt that lasts
    interval: 1m
    input_series:
      - { series: 'shapes_phase{instance="a", phase="halted"}', values: 1 0 1x10 }
      - { series: 'shapes_phase{instance="b", phase="ready"}', values: 1x12 }
    alert_rule_test:
      - { alertname: ShapesHalted, eval_time: 3m }
      - alertname: ShapesHalted
        eval_time: 5m
        exp_alerts:
          - exp_labels: { instance: a, phase: halted, severity: critical }
            exp_annotations:
              summary: The logs break the rules, or the index differs from the contract. /ready has the reason.

  - name: a stall that lasts
    interval: 1m
    input_series:
      - { series: 'shapes_phase{instance="a", phase="stalled"}', values: 1x3 0 1x10 }
      - { series: 'shapes_phase{instance="b", phase="stalled"}', values: 0+0x15 }
    alert_rule_test:
      - { alertname: ShapesStalled, eval_time: 9m }
      - alertname: ShapesStalled
        eval_time: 11m
        exp_alerts:
          - exp_labels: { instance: a, phase: stalled, severity: critical }
            exp_annotations:
              summary: The index waits for its node, its database or its writer. /ready has the reason.

  - name: a sync that does not end
    interval: 1m
    input_series:
      - { series: 'shapes_ready{instance="a"}', values: 0+0x40 }
      - { series: 'shapes_ready{instance="b"}', values: 0+0x20 1x20 }
    alert_rule_test:
      - { alertname: ShapesNotReady, eval_time: 29m }
      - alertname: ShapesNotReady
        eval_time: 31m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: The index has not been ready for half an hour. A first sync on a free plan can take that long.

  - name: an old block, but not in an index that is finished
    interval: 1m
    input_series:
      - { series: 'shapes_indexed_block_timestamp_seconds{instance="a"}', values: 0+0x30 }
      - { series: 'shapes_phase{instance="a", phase="ready"}', values: 1x30 }
      - { series: 'shapes_indexed_block_timestamp_seconds{instance="current"}', values: 0+60x30 }
      - { series: 'shapes_phase{instance="current", phase="ready"}', values: 1x30 }
      - { series: 'shapes_indexed_block_timestamp_seconds{instance="finished"}', values: 0+0x30 }
      - { series: 'shapes_phase{instance="finished", phase="ready"}', values: 0+0x30 }
    alert_rule_test:
      - { alertname: ShapesBehind, eval_time: 19m }
      - alertname: ShapesBehind
        eval_time: 22m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: The index is ready, but its newest block is over 15 minutes old.

  - name: rows that stay incomplete, beside a backfill that ends
    interval: 1m
    input_series:
      - { series: 'shapes_incomplete_contracts{instance="a"}', values: 1x40 }
      - { series: 'shapes_incomplete_contracts{instance="b"}', values: 2x10 0+0x30 }
    alert_rule_test:
      - { alertname: ShapesIncomplete, eval_time: 29m }
      - alertname: ShapesIncomplete
        eval_time: 31m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: Queries about some packs, auctions or movements are refused. /ready lists them as incomplete.

  - name: a node that answers no calls
    interval: 1m
    input_series:
      - { series: 'shapes_audit{instance="a", state="unavailable"}', values: 1x70 }
      - { series: 'shapes_audit{instance="b", state="unavailable"}', values: 0+0x70 }
      - { series: 'shapes_audit{instance="b", state="agreed"}', values: 1x70 }
    alert_rule_test:
      - { alertname: ShapesUnaudited, eval_time: 59m }
      - alertname: ShapesUnaudited
        eval_time: 61m
        exp_alerts:
          - exp_labels: { instance: a, state: unavailable, severity: warning }
            exp_annotations:
              summary: No node answers the audit's calls, so a lost transaction could go unseen.

  - name: half of the requests failing, beside a tenth and none made
    interval: 1m
    input_series:
      - { series: 'shapes_rpc_requests_total{instance="a"}', values: 0+10x30 }
      - { series: 'shapes_rpc_failed_requests_total{instance="a"}', values: 0+5x30 }
      - { series: 'shapes_rpc_requests_total{instance="b"}', values: 0+10x30 }
      - { series: 'shapes_rpc_failed_requests_total{instance="b"}', values: 0+1x30 }
      - { series: 'shapes_rpc_requests_total{instance="idle"}', values: 0+0x30 }
      - { series: 'shapes_rpc_failed_requests_total{instance="idle"}', values: 0+0x30 }
    alert_rule_test:
      - { alertname: ShapesNodeFailing, eval_time: 14m }
      - alertname: ShapesNodeFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: Over a quarter of the requests to nodes fail or are refused. Add a spare, or check the plan.

  - name: reads that keep being refused, beside one burst
    interval: 1m
    input_series:
      - { series: 'shapes_reads_refused_total{instance="a"}', values: 0+3x30 }
      - { series: 'shapes_reads_refused_total{instance="b"}', values: 0 500x29 }
    alert_rule_test:
      - { alertname: ShapesOverloaded, eval_time: 14m }
      - alertname: ShapesOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: Reads have kept being refused for lack of a turn. Set a rate limit, or add a server.
