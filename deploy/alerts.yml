# Prometheus rules for `shapes index` and `shapes serve`, scraped as the job "shapes". See docs/deploying.md.
groups:
  - name: shapes
    rules:
      - alert: ShapesDown
        expr: up{job="shapes"} == 0 or absent(up{job="shapes"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Prometheus cannot read /metrics. Check the process, the scrape job and its bearer token.

      - alert: ShapesHalted
        expr: shapes_phase{phase="halted"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The logs break the rules, or the index differs from the contract. /ready has the reason.

      - alert: ShapesStalled
        expr: shapes_phase{phase="stalled"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The index waits for its node, its database or its writer. /ready has the reason.

      # This also fires for an index that goes back and forth between phases, which the two above miss.
      - alert: ShapesNotReady
        expr: shapes_ready == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The index has not been ready for half an hour. A first sync on a free plan can take that long.

      # A daily limit of calls keeps a ready index some minutes behind.
      - alert: ShapesBehind
        expr: time() - shapes_indexed_block_timestamp_seconds > 900 and ignoring (phase) shapes_phase{phase="ready"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The index is ready, but its newest block is over 15 minutes old.

      - alert: ShapesIncomplete
        expr: shapes_incomplete_contracts > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Queries about some packs, auctions or movements are refused. /ready lists them as incomplete.

      - alert: ShapesUnaudited
        expr: shapes_audit{state="unavailable"} == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: No node answers the audit's calls, so a lost transaction could go unseen.

      - alert: ShapesNodeFailing
        expr: rate(shapes_rpc_failed_requests_total[10m]) > 0.25 * rate(shapes_rpc_requests_total[10m])
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the requests to nodes fail or are refused. Add a spare, or check the plan.

      - alert: ShapesOverloaded
        expr: rate(shapes_reads_refused_total[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Reads have kept being refused for lack of a turn. Set a rate limit, or add a server.
