groups:
  - name: cnr-scheduler
    rules:
      - alert: CnrExtenderDown
        expr: up{job=~".*cnr-scheduler.*"} == 0 or cnr_extender_current == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The extender at {{ $labels.instance }} is down or cannot follow the cluster, so pods wait.
          description: Read its log, and run `cnr-agent doctor --scheduler`.
      - alert: CnrExtenderSeesStaleNodes
        expr: cnr_extender_nodes{state="stale"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The admission state of {{ $value }} nodes is stale, so by default they get no pinned pod.
          description: Run `kubectl cnr nodes` to see which, and why.
      - alert: CnrExtenderPassesPodsUnjudged
        expr: increase(cnr_extender_unjudged_total{cause!="no-verdict"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The extender at {{ $labels.instance }} has passed pods that it could not read or judge.
          description: Its log names each pod and the cause.
