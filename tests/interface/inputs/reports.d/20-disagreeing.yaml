spec:
  nodeResourceProperties:
  - {propertyName: rack, propertyValues: [r13]}
