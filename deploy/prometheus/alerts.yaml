# For `rule_files`. Gauges that are read from the database are the same on every replica, so the rules take their max.
groups:
  - name: liaison
    rules:
      - alert: LiaisonAbsent
        expr: absent(liaison_database_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Liaison process is being scraped.

      - alert: LiaisonDatabaseDown
        expr: liaison_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database or write to it, and is not ready."

      - alert: LiaisonRedisDown
        expr: liaison_redis_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis. Events are late, and text deltas are lost."

      - alert: LiaisonServerErrors
        expr: |
          sum(rate(liaison_http_requests_total{status=~"5.."}[5m]))
            / sum(rate(liaison_http_requests_total{route!~"/health|/ready"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of HTTP requests fail."

      - alert: LiaisonTurnsWaiting
        expr: max(liaison_queue_wait_seconds{family="turn"}) > 30
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker takes a turn. Check the assistant service and your own agents, or add replicas.

      - alert: LiaisonJobsWaiting
        expr: max by (family) (liaison_queue_wait_seconds{family!="turn"}) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A job of the family {{ $labels.family }} is overdue."

      - alert: LiaisonEventsLate
        expr: histogram_quantile(0.99, sum by (le) (rate(liaison_delivery_lag_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Events reach clients late. Check the streaming service's load, and the machines' clocks.

      - alert: LiaisonRepliesSlow
        expr: histogram_quantile(0.95, sum by (le, assistant) (rate(liaison_first_block_seconds_bucket[10m]))) > 15
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The assistant {{ $labels.assistant }} is slow to start its replies."
