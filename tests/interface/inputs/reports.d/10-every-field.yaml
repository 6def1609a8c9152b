# Each field of the CNR that only outside content can fill.
metadata:
  labels: {example.com/row: b}
  annotations: {example.com/owner: storage}
spec:
  nodeResourceProperties:
  - {propertyName: rack, propertyValues: [r12]}
  taints:
  - {key: node.katalyst.kubewharf.io/Repair, value: fan, effect: NoSchedule, qosLevel: reclaimed_cores}
status:
  resources:
    resourcePackages:
    - {packageName: small, allocatable: {cpu: 1}, attributes: &attributes [{name: tier, value: low}]}
    resourcePools:
    - {poolName: batch, minAllocatable: {cpu: 1}, maxAllocatable: {cpu: 2}, attributes: *attributes}
  conditions:
  - {type: FanOk, status: "False", reason: Stuck, message: it does not turn}
  topologyZone:
  - type: Shelf
    name: a
    siblings: [{type: Shelf, name: b, attributes: *attributes}]
