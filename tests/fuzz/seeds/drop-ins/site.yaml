expires: 2031-01-01T00:00:00Z
ttlSeconds: 60
nodeSelector: {matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}
metadata: {labels: {rack: r1}}
spec:
  nodeResourceProperties: [{propertyName: watts, propertyQuantity: 1.5}]
status:
  conditions: [{type: Fan, status: True}]
  topologyZone:
  - {type: Numa, name: 1, children: [{type: FPGA, name: f, resources: {capacity: {a.io/fpga: 1}}}]}
