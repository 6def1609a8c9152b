# Katalyst's CustomNodeResource, for clusters that do not have Katalyst's own definition. It keeps every field that
# theirs does, and adds columns for `kubectl get kcnr`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: customnoderesources.node.katalyst.kubewharf.io
spec:
  group: node.katalyst.kubewharf.io
  scope: Cluster
  names:
    kind: CustomNodeResource
    listKind: CustomNodeResourceList
    plural: customnoderesources
    singular: customnoderesource
    shortNames: [kcnr]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="AgentReady")].status'}
        - {name: Healthy, type: string, jsonPath: '.status.conditions[?(@.type=="SourcesHealthy")].status'}
        - {name: Policy, type: string, jsonPath: .status.topologyPolicy}
        - {name: NUMA, type: string, jsonPath: '.spec.nodeResourceProperties[?(@.propertyName=="numa")].propertyQuantity'}
        - {name: CPU, type: string, jsonPath: .status.resources.allocatable.cpu}
        - {name: Memory, type: string, jsonPath: .status.resources.allocatable.memory}
        # For each NUMA node, what no pod has pinned.
        - name: Free-CPUs
          type: string
          jsonPath: '.status.topologyZone[*].attributes[?(@.name=="node_free_cpus")].value'
        - name: Free-Memory
          type: string
          jsonPath: '.status.topologyZone[*].attributes[?(@.name=="node_free_memory")].value'
        - name: Free-Other
          type: string
          priority: 1
          jsonPath: '.status.topologyZone[*].attributes[?(@.name=="node_free_other")].value'
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Problem, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="SourcesHealthy")].message'}
      schema:
        openAPIV3Schema:
          description: What one node has, and which pods hold it, NUMA node by NUMA node. Named after its Node.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                nodeResourceProperties:
                  description: Facts about the whole node, each a quantity or a list of values.
                  type: array
                  items:
                    type: object
                    required: [propertyName]
                    properties:
                      propertyName: {type: string}
                      propertyValues: {type: array, items: {type: string}}
                      propertyQuantity: &quantity
                        x-kubernetes-int-or-string: true
                        pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                taints:
                  description: Like a Node's taints, but each applies to the pods of one QoS level.
                  type: array
                  items:
                    type: object
                    required: [key, effect, qosLevel]
                    properties:
                      key: {type: string}
                      value: {type: string}
                      effect: {type: string}
                      qosLevel: &qosLevel
                        type: string
                        enum: [reclaimed_cores, shared_cores, dedicated_cores, system_cores]
                      timeAdded: {type: string, format: date-time}
            status:
              type: object
              required: [topologyPolicy]
              properties:
                topologyPolicy:
                  description: The kubelet's topology manager policy and scope, such as SingleNUMANodePodLevel.
                  type: string
                  default: none
                resources: &resources
                  description: What there is, and how much of it pods may have. Allocatable is not net of running pods.
                  type: object
                  properties:
                    capacity: &amounts
                      type: object
                      additionalProperties: *quantity
                    allocatable: *amounts
                    resourcePackages:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [packageName]
                      items:
                        type: object
                        required: [packageName]
                        properties:
                          packageName: {type: string}
                          allocatable: *amounts
                          attributes: &attributes
                            type: array
                            items:
                              type: object
                              required: [name, value]
                              properties:
                                name: {type: string}
                                value: {type: string}
                    resourcePools:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [poolName]
                      items:
                        type: object
                        required: [poolName]
                        properties:
                          poolName: {type: string}
                          minAllocatable: *amounts
                          maxAllocatable: *amounts
                          attributes: *attributes
                topologyZone:
                  description: The tree of sockets, NUMA nodes, caches and devices.
                  type: array
                  items:
                    type: object
                    required: [type, name]
                    properties:
                      type: {type: string}
                      name: {type: string}
                      resources: *resources
                      attributes: *attributes
                      allocations:
                        description: What each pod holds in this zone. A consumer is namespace/name/uid.
                        type: array
                        items:
                          type: object
                          required: [consumer]
                          properties:
                            consumer: {type: string}
                            requests: *amounts
                      siblings:
                        type: array
                        items:
                          type: object
                          required: [type, name]
                          properties:
                            type: {type: string}
                            name: {type: string}
                            attributes: *attributes
                      children:
                        description: Zones of this same form. A schema cannot refer to itself.
                        x-kubernetes-preserve-unknown-fields: true
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastHeartbeatTime:
                        description: When the condition last changed. It is no sign of life.
                        type: string
                        format: date-time
                nodeMetricStatus:
                  description: Measured use, of the node and of each QoS level.
                  type: object
                  required: [updateTime]
                  properties:
                    updateTime: {type: string, format: date-time}
                    nodeMetric:
                      type: object
                      properties:
                        genericUsage: *amounts
                        numaUsage: &numaUsage
                          type: array
                          items:
                            type: object
                            required: [numaId, usage]
                            properties:
                              numaId: {type: integer}
                              usage: *amounts
                    groupMetric:
                      type: array
                      items:
                        type: object
                        required: [QoSLevel]
                        properties:
                          QoSLevel: *qosLevel
                          genericUsage: *amounts
                          numaUsage: *numaUsage
                          podList: {type: array, items: {type: string}}
