# Example alerts, for a scrape job named cos. docs/monitoring.md describes the metrics.
groups:
  - name: cos
    rules:
      - alert: CosDown
        expr: up{job="cos"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "cosd on {{ $labels.instance }} does not answer. See `journalctl -u cosd`."

      - alert: CosRedisUnusable
        expr: cos_redis_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot write to Redis. `cosctl doctor` says why."

      - alert: CosRedisNearlyFull
        expr: cos_redis_memory_bytes / cos_redis_capacity_bytes > 0.7
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Redis uses {{ $value | humanizePercentage }} of its room. Growth stops at 80%."

      - alert: CosRedisUnbounded
        expr: cos_redis_memory_bytes unless cos_redis_memory_limit_bytes
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Redis has no maxmemory. `cosctl doctor` says what to set."

      - alert: CosRedisSlow
        expr: cos_redis_round_trip_seconds > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A query from {{ $labels.instance }} takes {{ $value | humanizeDuration }}."

      - alert: CosServerErrors
        expr: >
          rate(cos_responses_total{code="5xx"}[5m])
            / ignoring (code) sum without (code) (rate(cos_responses_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.instance }} fail."

      - alert: CosActionOutcomeUnknown
        expr: increase(cos_action_attempts_total{outcome="unknown"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "An approved action may or may not have happened. See `cosctl audit`."

      - alert: CosRestarting
        expr: changes(process_start_time_seconds{job="cos"}[15m]) > 2
        labels: { severity: warning }
        annotations:
          summary: "cosd on {{ $labels.instance }} keeps restarting."

      - alert: CosFewDescriptors
        expr: process_open_fds{job="cos"} / process_max_fds{job="cos"} > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "cosd on {{ $labels.instance }} is running out of descriptors."

      - alert: CosNoNamespaces
        expr: cos_actor_namespaces == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "On {{ $labels.instance }}, seccomp alone confines actors."
