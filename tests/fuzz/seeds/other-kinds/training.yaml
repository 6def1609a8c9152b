apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: train}
spec:
  pytorchReplicaSpecs:
    Master: {replicas: 1, template: {spec: {containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}
---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: tune}
spec:
  rayClusterSpec:
    headGroupSpec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}
    workerGroupSpecs:
    - {groupName: small, replicas: 1, minReplicas: 1, maxReplicas: 3, numOfHosts: 2, template: {spec: {containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: batch}
spec:
  tasks:
  - {name: task, replicas: 2, template: {spec: {containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}
