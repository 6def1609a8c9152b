kind: NodeTemplate
version: 1
name: box
price: 1.5
machine: {sockets: 2, numaPerSocket: 1, coresPerNuma: 2, threads: 2, l3PerNuma: 2, memoryPerNuma: [8Gi, 4Gi],
  hugepagesPerNuma: {2Mi: 4}, distances: [[10, 20], [20, 10]]}
devices: [{resource: a.io/gpu, count: 2, numaNodes: [0]}]
capacity: {ephemeral-storage: 9Gi}
kubelet: {topologyManagerPolicy: best-effort, cpuManagerPolicy: static, memoryManagerPolicy: Static, maxPods: 9,
  cpuManagerPolicyOptions: {full-pcpus-only: "true"}, kubeReserved: {cpu: 1}, evictionHard: {memory.available: 5%}}
taints: [{key: a, effect: PreferNoSchedule}]
pods: [{metadata: {name: proxy}, spec: {containers: [{name: a, resources: {requests: {cpu: 100m}}}]}}]
