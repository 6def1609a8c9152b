groups:
  - name: cnr-agent
    rules:
      - alert: CnrAgentDown
        expr: up{job=~".*cnr-agent.*"} == 0 or cnr_agent_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The agent at {{ $labels.instance }} is down or not ready, so its CNR is not kept true.
          description: Run `cnr-agent doctor` on the node.
      - alert: CnrAgentStale
        expr: cnr_agent_source_up == 0 or (cnr_agent_in_sync == 0 and ignoring (kind) cnr_agent_publishing == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: What the agent at {{ $labels.instance }} has published is stale ({{ $labels.source }}{{ $labels.kind }}).
          description: Run `cnr-agent status` on the node.
      - alert: CnrAgentDisagreesWithKubelet
        expr: increase(cnr_agent_admissions_total{result="disagreed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The kubelet at {{ $labels.instance }} has decided on a pod otherwise than `fit` would have said.
          description: The agent's log names the pod and both verdicts.
      - alert: CnrKubeletRejectsPods
        # A reason that is counted for the first time has no earlier sample to rise from.
        expr: >-
          increase(cnr_agent_rejections_total[15m]) > 0 or
          (cnr_agent_rejections_total > 0 unless cnr_agent_rejections_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: The kubelet at {{ $labels.instance }} has rejected pods with {{ $labels.reason }}.
          description: Run `kubectl get events -A --field-selector source=cnr-agent` to see which, and what was short.
