kind: NodeTemplate
version: 1
name: odd
machine:
  sockets: [{id: 0, cpus: 0-2}, {id: 3, cpus: 4-5}]
  numaNodes: [{id: 0, cpus: 0-2, memory: 4Gi}, {id: 2, cpus: 4-5, memory: 4Gi}, {id: 5, memory: 1Gi}]
  l3Groups: [{id: 0, cpus: 0-2}]
  cores: [0-1, 2, 4-5]
devices: [{resource: a.io/gpu, count: 3}]
kubelet: {topologyManagerPolicy: single-numa-node, topologyManagerScope: pod, cpuManagerPolicy: static,
  reservedSystemCPUs: 2, memoryManagerPolicy: Static, reservedMemory: [{numaNode: 0, limits: {memory: 100Mi}}]}
