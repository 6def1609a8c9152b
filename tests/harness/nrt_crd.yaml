# A CRD for NodeResourceTopology, with just the fields that the agent writes: the API server drops any other.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: noderesourcetopologies.topology.node.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests only  # A group under k8s.io must say so.
spec:
  group: topology.node.k8s.io
  scope: Cluster
  names: {kind: NodeResourceTopology, plural: noderesourcetopologies}
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [zones]
        properties:
          topologyPolicies: {type: array, items: &text {type: string}}
          attributes:
            type: array
            items: {type: object, required: [name, value], properties: {name: *text, value: *text}}
          zones:
            type: array
            items:
              type: object
              required: [name, type]
              properties:
                name: *text
                type: *text
                costs:
                  type: array
                  items: {type: object, required: [name, value], properties: {name: *text, value: {type: integer}}}
                resources:
                  type: array
                  items:
                    type: object
                    required: [name, capacity, allocatable, available]
                    properties:
                      name: *text
                      capacity: &quantity {x-kubernetes-int-or-string: true}
                      allocatable: *quantity
                      available: *quantity
