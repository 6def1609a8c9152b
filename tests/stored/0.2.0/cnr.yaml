apiVersion: node.katalyst.kubewharf.io/v1alpha1
kind: CustomNodeResource
metadata:
  name: node-10250
  labels:
    example.com/row: '4'
  annotations:
    example.com/owner: storage
    node.katalyst.kubewharf.io/cnr-agent-owned: '{"annotations":["example.com/owner"],"conditions":["AgentReady","CPUPressure","Cooled","KubeletConfigConfirmed","MemoryPressure","NumaMemoryPressure","SourcesHealthy"],"labels":["example.com/row"],"properties":["cis","cores","cpu","cpu_model","is_vm","memory","nbw","numa","rack","sockets"],"taints":["node.katalyst.kubewharf.io/Repair:NoSchedule:reclaimed_cores"]}'
spec:
  nodeResourceProperties:
  - propertyName: cis
    propertyValues:
    - avx2
  - propertyName: cores
    propertyQuantity: '8'
  - propertyName: cpu
    propertyQuantity: '16'
  - propertyName: cpu_model
    propertyValues:
    - Test CPU
  - propertyName: is_vm
    propertyValues:
    - 'false'
  - propertyName: memory
    propertyQuantity: 32Gi
  - propertyName: nbw
    propertyQuantity: '-1'
  - propertyName: numa
    propertyQuantity: '2'
  - propertyName: rack
    propertyValues:
    - r12
  - propertyName: sockets
    propertyQuantity: '2'
  taints:
  - effect: NoSchedule
    key: node.katalyst.kubewharf.io/Repair
    qosLevel: reclaimed_cores
status:
  conditions:
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    reason: Running
    status: 'True'
    type: AgentReady
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    reason: NoPressure
    status: 'False'
    type: CPUPressure
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    status: 'True'
    type: Cooled
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    reason: ReadFromKubelet
    status: 'True'
    type: KubeletConfigConfirmed
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    reason: NoPressure
    status: 'False'
    type: MemoryPressure
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    reason: NoPressure
    status: 'False'
    type: NumaMemoryPressure
  - lastHeartbeatTime: '2026-12-31T09:46:42Z'
    reason: AllHealthy
    status: 'True'
    type: SourcesHealthy
  resources:
    allocatable:
      cpu: '15'
      example.com/fpga: '1'
      example.com/gpu: '2'
      hugepages-1Gi: '0'
      hugepages-2Mi: '0'
      memory: 31Gi
    capacity:
      cpu: '16'
      example.com/fpga: '2'
      example.com/gpu: '2'
      hugepages-1Gi: '0'
      hugepages-2Mi: '0'
      memory: 32Gi
  topologyPolicy: SingleNUMANodeContainerLevel
  topologyZone:
  - attributes:
    - name: admission_config
      value: '{"topologyManagerPolicy":"single-numa-node","maxPods":250,"reservedSystemCPUs":"0","kubeReserved":{"memory":"924Mi"},"evictionHard":{"memory.available":"100Mi"}}'
    - name: admission_layout
      value: version 1;socket 0 0-3,8-11;socket 1 4-7,12-15;numa 0 0-3,8-11 16Gi 2Mi=0,1Gi=0 10,32;numa 1 4-7,12-15 16Gi 2Mi=0,1Gi=0 32,10;cache 0 0-3,8-11;cache 1 4-7,12-15;cores 0-15 8;
    - name: admission_state
      value: dra;cpus 1-15 -;memory 0 2 0 1Gi=0/0,2Mi=0/0,memory=1124Mi/15Gi;memory 1 0 1 1Gi=0/0,2Mi=0/0,memory=0/16Gi;devices example.com/gpu 0 1 healthy -;devices example.com/gpu 1 1 healthy -;pod ffb6 c2,10 m100Mi@0;pod d560 c1,8-9 m1Gi@0 d0:0+1;
    - name: cpu_lists
      value: 0-3,8-11
    - name: node_free_cpus
      value: 2,8
    - name: node_free_memory
      value: 13.9Gi,16Gi
    - name: node_free_other
      value: example.com/gpu=0,1
    children:
    - allocations:
      - consumer: default/cache/ffb6a8fa-f606-49a7-a15a-50b7e75f34ee
        requests:
          cpu: '2'
          memory: 100Mi
      - consumer: default/db/d560810b-c03c-4667-805b-a9f0d5fd8110
        requests:
          cpu: '3'
          example.com/gpu: '1'
          memory: 1Gi
      attributes:
      - name: cores
        value: '4'
      - name: cpu_lists
        value: 0-3,8-11
      - name: numa_distance
        value: 10,32
      - name: reserved_cpu_list
        value: '0'
      children:
      - attributes:
        - name: cpu_lists
          value: 0-3,8-11
        name: '0'
        resources:
          allocatable:
            cpu: '7'
          capacity:
            cpu: '8'
        type: L3CacheGroup
      name: '0'
      resources:
        allocatable:
          cpu: '7'
          example.com/gpu: '1'
          hugepages-1Gi: '0'
          hugepages-2Mi: '0'
          memory: 15Gi
        capacity:
          cpu: '8'
          example.com/gpu: '1'
          hugepages-1Gi: '0'
          hugepages-2Mi: '0'
          memory: 16Gi
      type: Numa
    name: '0'
    resources: {}
    type: Socket
  - attributes:
    - name: cpu_lists
      value: 4-7,12-15
    children:
    - attributes:
      - name: cores
        value: '4'
      - name: cpu_lists
        value: 4-7,12-15
      - name: numa_distance
        value: 32,10
      children:
      - name: fpga0
        resources:
          allocatable:
            example.com/fpga: '1'
          capacity:
            example.com/fpga: '1'
        type: FPGA
      - attributes:
        - name: cpu_lists
          value: 4-7,12-15
        name: '1'
        resources:
          allocatable:
            cpu: '8'
          capacity:
            cpu: '8'
        type: L3CacheGroup
      name: '1'
      resources:
        allocatable:
          cpu: '8'
          example.com/gpu: '1'
          hugepages-1Gi: '0'
          hugepages-2Mi: '0'
          memory: 16Gi
        capacity:
          cpu: '8'
          example.com/gpu: '1'
          hugepages-1Gi: '0'
          hugepages-2Mi: '0'
          memory: 16Gi
      type: Numa
    name: '1'
    resources: {}
    type: Socket
