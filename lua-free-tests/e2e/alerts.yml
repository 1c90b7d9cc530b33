# For `promtool test rules`: each example alert fires for the node that is ill, and for no other.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="cos", instance="well"}', values: 1x20 }
      - { series: 'up{job="cos", instance="ill"}', values: 0x20 }
      - { series: 'cos_redis_writable{instance="well"}', values: 1x20 }
      - { series: 'cos_redis_writable{instance="ill"}', values: 0x20 }
      - { series: 'cos_redis_memory_bytes{instance="well"}', values: 50x20 }
      - { series: 'cos_redis_memory_bytes{instance="ill"}', values: 90x20 }
      - { series: 'cos_redis_memory_limit_bytes{instance="well"}', values: 100x20 }
      - { series: 'cos_redis_capacity_bytes{instance="well"}', values: 100x20 }
      - { series: 'cos_redis_capacity_bytes{instance="ill"}', values: 100x20 }
      - { series: 'cos_redis_round_trip_seconds{instance="well"}', values: 0.001x20 }
      - { series: 'cos_redis_round_trip_seconds{instance="ill"}', values: 1x20 }
      - { series: 'cos_responses_total{instance="well", code="2xx"}', values: 0+100x20 }
      - { series: 'cos_responses_total{instance="well", code="5xx"}', values: 0+1x20 }
      - { series: 'cos_responses_total{instance="ill", code="2xx"}', values: 0+100x20 }
      - { series: 'cos_responses_total{instance="ill", code="5xx"}', values: 0+10x20 }
      - { series: 'cos_action_attempts_total{instance="well", outcome="unknown"}', values: 3x20 }
      - { series: 'cos_action_attempts_total{instance="ill", outcome="unknown"}', values: 0x15 1x5 }
      - { series: 'process_start_time_seconds{job="cos", instance="well"}', values: 1x10 2x10 }
      - { series: 'process_start_time_seconds{job="cos", instance="ill"}', values: 1+1x20 }
      - { series: 'process_open_fds{job="cos", instance="well"}', values: 10x20 }
      - { series: 'process_open_fds{job="cos", instance="ill"}', values: 90x20 }
      - { series: 'process_max_fds{job="cos", instance="well"}', values: 100x20 }
      - { series: 'process_max_fds{job="cos", instance="ill"}', values: 100x20 }
      - { series: 'cos_actor_namespaces{instance="well"}', values: 1x20 }
      - { series: 'cos_actor_namespaces{instance="ill"}', values: 0x20 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{instance="ill"}', value: 10 }
