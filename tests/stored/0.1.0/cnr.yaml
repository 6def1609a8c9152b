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
  - lastHeartbeatTime: '2026-12-26T07:45:17Z'
    message: the agent has stopped, so this object may be out of date
    reason: Stopped
    status: 'False'
    type: AgentReady
  - lastHeartbeatTime: '2026-12-26T07:45:15Z'
    reason: NoPressure
    status: 'False'
    type: CPUPressure
  - lastHeartbeatTime: '2026-12-26T07:45:15Z'
    status: 'True'
    type: Cooled
  - lastHeartbeatTime: '2026-12-26T07:45:15Z'
    reason: ReadFromKubelet
    status: 'True'
    type: KubeletConfigConfirmed
  - lastHeartbeatTime: '2026-12-26T07:45:15Z'
    reason: NoPressure
    status: 'False'
    type: MemoryPressure
  - lastHeartbeatTime: '2026-12-26T07:45:15Z'
    reason: NoPressure
    status: 'False'
    type: NumaMemoryPressure
  - lastHeartbeatTime: '2026-12-26T07:45:15Z'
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
    - name: cpu_lists
      value: 0-3,8-11
    children:
    - allocations:
      - consumer: default/cache/85899e6d-063c-4522-ac99-6be3939f7242
        requests:
          cpu: '2'
          memory: 100Mi
      - consumer: default/db/6a569398-8d8d-4da1-95d4-69da5296b8ae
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
