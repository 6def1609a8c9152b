version: 1
nodeSelector: {kubernetes.io/hostname: worker}
expires: 2199-01-01T00:00:00Z
metadata:
  labels: {example.com/row: "4"}
  annotations: {example.com/owner: storage}
spec:
  nodeResourceProperties:
  - {propertyName: rack, propertyValues: [r12]}
  taints:
  - {key: node.katalyst.kubewharf.io/Repair, effect: NoSchedule, qosLevel: reclaimed_cores}
status:
  resources: {capacity: {example.com/fpga: 2}, allocatable: {example.com/fpga: 1}}
  conditions:
  - {type: Cooled, status: "True"}
  topologyZone:
  - type: Numa
    name: "1"
    children:
    - {type: FPGA, name: fpga0, resources: {capacity: {example.com/fpga: 1}, allocatable: {example.com/fpga: 1}}}
