kind: Pod
metadata: {name: db, labels: {app: db}}
spec:
  overhead: {cpu: 0.1}
  initContainers:
  - {name: a, restartPolicy: Always, resources: {limits: {cpu: 1, memory: 1e9}}}
  containers:
  - name: b
    ports: [{hostPort: 80}]
    resources: {limits: {cpu: "2", memory: 1Gi, hugepages-1Gi: 1Gi, a.io/gpu: 1, ephemeral-storage: 1G}}
