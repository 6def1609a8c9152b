kind: NodeTemplate
version: 1
name: gpu-box
price: 11.5
kubeletVersion: v1.36
draDrivers: [nic.example.com]
assumptions: [the memory is as the vendor lists it]
machine:
  sockets: 2
  numaPerSocket: 1
  coresPerNuma: 32
  threads: 2
  memoryPerNuma: 250Gi
  hugepagesPerNuma: {1Gi: 16}
devices:
- {resource: nvidia.com/gpu, count: 4, numaNodes: [0]}
- {resource: nvidia.com/gpu, count: 4, numaNodes: [1]}
capacity: {ephemeral-storage: 900Gi}
kubelet:
  topologyManagerPolicy: single-numa-node
  cpuManagerPolicy: static
  memoryManagerPolicy: Static
  reservedSystemCPUs: 0,64
  kubeReserved: {memory: 4Gi}
labels: {topology.kubernetes.io/zone: a}
taints:
- {key: nvidia.com/gpu, effect: NoSchedule}
pods:
- metadata: {namespace: kube-system, name: kube-proxy}
  spec: {containers: [{name: proxy, resources: {requests: {cpu: 100m}}}]}
