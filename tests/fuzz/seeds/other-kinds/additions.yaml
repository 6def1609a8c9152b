apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec: {replicas: 2, workloadRef: {kind: Deployment, name: web, scaleDown: onsuccess}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {runtimeClassName: boxed, containers: [{name: app}]}}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: usual}
spec: {limits: [{type: Container, default: {cpu: 1, memory: 1Gi}, max: {cpu: 2}}]}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: boxed}
overhead: {podFixed: {cpu: 100m}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: db}
spec: {instances: 3}
