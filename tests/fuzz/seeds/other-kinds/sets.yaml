apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: set}
spec:
  replicatedJobs:
  - name: worker
    replicas: 2
    template: {spec: {parallelism: 2, completions: 2, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
      {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: a}}, mismatchLabelKeys: [jobset.sigs.k8s.io/job-key]}]}}}}}}
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: serve}
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    leaderTemplate: {spec: {containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}
    workerTemplate: {spec: {containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}
