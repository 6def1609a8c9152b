# Every member of a snapshot, also those that a live node shows only for a moment or with rare hardware.
kind: NodeSnapshot
version: 1
nodeName: worker
taken: "2025-01-01T00:00:00Z"
assumptions: [this node is made up]
sources:
- {name: kubelet, error: it does not answer, lastSuccess: "2025-01-01T00:00:00Z"}
machine:
  sockets: [{id: 0, cpus: 0-3}, {id: 1, cpus: 4-9}]
  numaNodes:
  - {id: 0, cpus: 0-3, memory: 16Gi, hugepages: {2Mi: 8}, distances: [10, 32]}
  - {id: 1, cpus: 4-9, memory: 16Gi, hugepages: {2Mi: 8}, distances: [32, 10]}
  l3Groups: [{id: 0, cpus: 0-3}, {id: 1, cpus: 4-9}]
  cores: [0-1, 2-3, 4-5, 6-7, 8-9]
  pciDevices:
  - {kind: GPU, address: "0000:03:00.0", name: "0000:03:00.0", uuid: GPU-1, numaNode: 0, pcieSwitch: "0000:01:00.0"}
  - {kind: NIC, address: "0000:04:00.0", name: eth0, virtualFunctions: ["0000:04:00.1"]}
  - {kind: Storage, address: "0000:05:00.0", name: nvme0}
kubeletConfig:
  topologyManagerPolicy: single-numa-node
  topologyManagerScope: container
  topologyManagerPolicyOptions: {prefer-closest-numa-nodes: "true"}
  cpuManagerPolicy: static
  cpuManagerPolicyOptions: {full-pcpus-only: "true"}
  memoryManagerPolicy: Static
  featureGates: {PodLevelResources: true}
  allowedUnsafeSysctls: [net.core.somaxconn]
  maxPods: 110
  podsPerCore: 10
  reservedSystemCPUs: 0-1
  kubeReserved: {memory: 512Mi}
  systemReserved: {memory: 412Mi}
  evictionHard: {memory.available: 100Mi}
  reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]
kubeletConfigConfirmed: true
kubelet:
  staticCpus: true
  allocatableCpus: 2-9
  ownerlessCpus: 8-9
  staticMemory: true
  memory:
  - {numaNode: 0, assignments: 1, group: "0", pools: {memory: {allocatable: 16089350144, used: 1073741824}}}
  - {numaNode: 1, assignments: 0, group: "1", pools: {memory: {allocatable: 17163091968, used: 0}}}
  healthyDevices: {example.com/gpu: {gpu0: "0"}}
  unhealthyDevices: {example.com/gpu: {gpu1: "1"}}
  holders:
  - namespace: default
    name: db
    uid: db-uid
    cpus: 2-3
    memory: [{resource: memory, bytes: 1073741824, numaNodes: "0"}]
    devices: {example.com/gpu: {gpu0: "0"}}
node:
  metadata: {name: worker, labels: {kubernetes.io/hostname: worker, kubernetes.io/os: linux, kubernetes.io/arch: amd64}}
  spec:
    unschedulable: true
    taints: [{key: example.com/dear, value: very, effect: PreferNoSchedule}]
  status:
    capacity: {cpu: 10, memory: 32Gi, pods: 100, ephemeral-storage: 100Gi, example.com/gpu: 2}
    allocatable: {cpu: 8, memory: 31712Mi, pods: 100, ephemeral-storage: 100Gi, example.com/gpu: 1}
    conditions: [{type: MemoryPressure, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3}
cnr:
  spec:
    taints: [{key: node.katalyst.kubewharf.io/Repair, value: fan, effect: NoSchedule, qosLevel: reclaimed_cores}]
  status:
    resources:
      allocatable: {resource.katalyst.kubewharf.io/reclaimed_millicpu: 1000,
                    resource.katalyst.kubewharf.io/reclaimed_memory: 1Gi}
pods:
- metadata: {namespace: default, name: db, uid: db-uid, labels: {app: db}}
  spec:
    containers:
    - name: app
      resources: {requests: &db {cpu: 2, memory: 1Gi, example.com/gpu: 1}, limits: *db}
  status: {qosClass: Guaranteed, startTime: &then "2025-01-01T00:00:00Z"}
- metadata:
    namespace: kube-system
    name: daemon
    uid: daemon-uid
    labels: {app: daemon}
    ownerReferences: [{kind: DaemonSet}]
    annotations:
      katalyst.kubewharf.io/qos_level: system_cores
      katalyst.kubewharf.io/memory_enhancement: '{"numa_binding":"true"}'
  spec:
    priority: 1000
    overhead: {cpu: 10m}
    resources: {requests: {cpu: 300m}, limits: {cpu: 1}}
    resourceClaims: [{name: accelerator}]
    volumes: [{emptyDir: {}}, {persistentVolumeClaim: {}}]
    initContainers:
    - {name: sidecar, restartPolicy: Always, resources: &small {requests: {cpu: 100m}, limits: {cpu: 200m}}}
    containers:
    - {name: app, resources: *small, ports: [{hostPort: 8080, protocol: TCP, hostIP: 0.0.0.0}]}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          namespaces: [default]
          labelSelector: {matchLabels: {app: noisy}}
          namespaceSelector: {matchLabels: {team: other}}
  status:
    startTime: *then
    containerStatuses: [{name: app, resources: {requests: {cpu: 50m}}}]
    conditions: [{type: PodResizePending, reason: Infeasible}]
- metadata:
    namespace: kube-system
    name: static-and-ending
    uid: static-uid
    deletionTimestamp: *then
    annotations: {kubernetes.io/config.mirror: hash}
  spec: {containers: [{name: app}]}
  status: {startTime: *then}
- metadata: {namespace: default, name: just-bound, uid: just-bound-uid, resourceVersion: "7"}
  spec:
    containers: [{name: app}]
    os: {name: linux}
    nodeSelector: {kubernetes.io/os: linux}
    tolerations: [{key: example.com/dear, operator: Equal, value: very, effect: PreferNoSchedule}]
    securityContext: {sysctls: [{name: net.core.somaxconn}]}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]
            matchFields: [{key: metadata.name, operator: In, values: [worker]}]
