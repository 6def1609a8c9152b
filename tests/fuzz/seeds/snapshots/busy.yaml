kind: NodeSnapshot
version: 1
nodeName: a
taken: 2030-01-01T00:00:00Z
machine:
  sockets: [{id: 0, cpus: 0-3}]
  numaNodes: [{id: 0, cpus: 0-1, memory: 4Gi, distances: [10, 20]}, {id: 1, cpus: 2-3, memory: 4Gi, distances: [20, 10]}]
  cores: [0-1, 2-3]
  pciDevices: [{kind: GPU, address: g0, numaNode: 1}]
kubeletConfig: {topologyManagerPolicy: restricted, cpuManagerPolicy: static, memoryManagerPolicy: Static}
kubelet:
  staticCpus: true
  allocatableCpus: 1-3
  staticMemory: true
  memory:
  - {numaNode: 0, group: 0, pools: {memory: {allocatable: 3Gi, used: 0}}}
  - {numaNode: 1, group: 1, assignments: 1, pools: {memory: {allocatable: 4Gi, used: 1Gi}}}
  healthyDevices: {a.io/gpu: {g0: 1}}
  holders:
  - {namespace: default, name: p, uid: u, cpus: 2-3, devices: {a.io/gpu: {g0: 1}},
     memory: [{resource: memory, bytes: 1Gi, numaNodes: 1}]}
node: {metadata: {name: a}, status: {capacity: {cpu: 4, memory: 8Gi, pods: 9},
  allocatable: {cpu: 3, memory: 7Gi, pods: 9, a.io/gpu: 1}}}
pods:
- metadata: {name: p, uid: u}
  spec: {containers: [{name: a, resources: {requests: {cpu: 2, memory: 1Gi, a.io/gpu: 1}}}]}
  status: {startTime: 2030-01-01T00:00:00Z}
