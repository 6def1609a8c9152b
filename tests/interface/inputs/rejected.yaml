# Pods that do not fit. The first would once `db` has gone, and the others meet each filter of the scheduler.
kind: Pod
metadata: {name: wants-the-gpu}
spec:
  tolerations: [{operator: Exists}]
  containers: [{name: app, resources: {limits: {cpu: 2, memory: 1Gi, example.com/gpu: 1}}}]
---
kind: Pod
metadata: {name: wider-than-a-numa-node}
spec:
  containers: [{name: app, resources: {limits: {cpu: 2, memory: 20Gi}}}]
---
kind: Pod
metadata: {name: wider-than-the-node}
spec:
  containers: [{name: app, resources: {requests: {cpu: 100}}}]
---
kind: Pod
metadata:
  name: unwelcome
  labels: {app: noisy}
  annotations: {katalyst.kubewharf.io/qos_level: reclaimed_cores}
spec:
  nodeSelector: {example.com/absent: "true"}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: example.com/absent, whenUnsatisfiable: DoNotSchedule}]
  containers:
  - name: app
    ports: [{containerPort: 8080, hostPort: 8080}]
    resources: {limits: {resource.katalyst.kubewharf.io/reclaimed_millicpu: 1000000}}
---
kind: Pod
metadata: {name: bound-elsewhere}
spec:
  nodeName: elsewhere
  containers: [{name: app}]
