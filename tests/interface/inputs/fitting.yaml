# A workload that fits, with every kind of remark that an answer can make about one.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      misspeltField: true
      schedulerName: another
      tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]
      initContainers:
      - {name: prepare, resources: &pinned {limits: {cpu: 2, memory: 1Gi}}}
      - {name: proxy, restartPolicy: Always, resources: {limits: {cpu: 100m, memory: 100Mi}}}
      containers:
      - {name: app, resources: *pinned}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 5, preference: {matchExpressions: [{key: example.com/fast, operator: Exists}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: app, resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
