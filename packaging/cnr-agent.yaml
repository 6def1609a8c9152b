# Rendered from the chart by `./dev manifest`. It has the chart's defaults, and no CRD.
---
# Source: cnr-agent/templates/account.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cnr-agent
  namespace: kube-system
---
# Source: cnr-agent/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cnr-agent
  namespace: kube-system
data:
  config.yaml: |
    kubelet:
      rootDir: /var/lib/kubelet
    metricsAddress: :9464
    pluginDir: /var/lib/katalyst/plugin-socks
  # It stands over each hidden file.
  empty: ""
---
# Source: cnr-agent/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cnr-agent-reports
  namespace: kube-system

---
# Source: cnr-agent/templates/reader.yaml
# All that `kubectl cnr` needs. It is bound to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cnr-agent-reader
rules:
  # Every command reads these three.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources]
    verbs: [list]
  # Their labels, for pod affinity with a namespaceSelector. Without it, such terms are not evaluated.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
  # Eviction advice. Without it, the advice says that the budgets are unknown.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # `why`: what the agents have said of rejected pods, and which pods a workload has.
  - apiGroups: [""]
    resources: [events, replicationcontrollers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
  # `doctor --scheduler`: who leads cnr-scheduler.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cnr-scheduler]
    verbs: [list]

---
# Source: cnr-agent/templates/role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cnr-agent
rules:
  # This node and its pods: one list and one watch of each, filtered by the node's name.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  # This node's DRA devices: one list and one watch, filtered likewise. Without it, they are not published.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list, watch]
  # Read only when eviction advice is asked for. Without it, the advice says that the budgets are unknown.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # An Event on a rejected pod says what was short. Without it, only the agent's log does.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # The kubelet's running configuration, asked of the kubelet itself.
  - apiGroups: [""]
    resources: [nodes/configz]
    verbs: [get]
  # The object: followed by one list and one watch, made if it is missing, and kept true by patches.
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources]
    verbs: [list, watch, create, patch]
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources/status]
    verbs: [patch]

---
# Source: cnr-agent/templates/account.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cnr-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cnr-agent}
subjects:
  - {kind: ServiceAccount, name: cnr-agent, namespace: kube-system}

---
# Source: cnr-agent/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cnr-agent
  namespace: kube-system
  labels:
    app.kubernetes.io/name: cnr-agent
    app.kubernetes.io/instance: cnr-agent
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cnr-agent
      app.kubernetes.io/instance: cnr-agent
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cnr-agent
        app.kubernetes.io/instance: cnr-agent
      annotations:
        checksum/config: 309fc9fc0e7d1f76b8c6e038b5c63fda1234af5c2bbd527c4ee153220c52ce8e
    spec:
      serviceAccountName: cnr-agent
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      securityContext:
        # The kubelet's socket and state files are root's.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # Takes the one public file out of pki/. Its other mounts only make sure that there is something to hide.
        - name: certificate
          image: localhost/cnr-agent:0.2.0
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            privileged: false
            readOnlyRootFilesystem: true
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 5m
              memory: 32Mi
          args: [copy-certificate, /host/pki/kubelet.crt, /certificate/kubelet.crt]
          volumeMounts:
            - {name: certificate, mountPath: /certificate}
            - {name: pki, mountPath: /host/pki, readOnly: true}
            - {name: file-0, mountPath: /host/file-0, readOnly: true}
            - {name: file-1, mountPath: /host/file-1, readOnly: true}
      containers:
        - name: agent
          image: localhost/cnr-agent:0.2.0
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            privileged: false
            readOnlyRootFilesystem: true
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 5m
              memory: 32Mi
          args: [run]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 30, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 15, timeoutSeconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/cnr-agent/config.yaml, subPath: config.yaml, readOnly: true}
            - {name: reports, mountPath: /etc/cnr-agent/reports.d, readOnly: true}
            - {name: socket, mountPath: /run/cnr-agent}
            - {name: plugin-sockets, mountPath: "/var/lib/katalyst/plugin-socks", readOnly: true, recursiveReadOnly: IfPossible}
            # The whole folder, since the kubelet replaces its state files. Propagation lets it unmount the volumes there.
            - {name: kubelet, mountPath: "/var/lib/kubelet", readOnly: true, mountPropagation: HostToContainer}
            - {name: certificate, mountPath: "/var/lib/kubelet/pki", readOnly: true}
            - {name: nothing, mountPath: "/var/lib/kubelet/pods", readOnly: true}
            - {name: nothing, mountPath: "/var/lib/kubelet/plugins", readOnly: true}
            - {name: config, mountPath: "/var/lib/kubelet/kubeconfig", subPath: empty, readOnly: true}
            - {name: config, mountPath: "/var/lib/kubelet/bootstrap-kubeconfig", subPath: empty, readOnly: true}
            # Part by part, since the mounts under /sys would stay writable.
            - {name: sys-devices, mountPath: /sys/devices, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: sys-class, mountPath: /sys/class, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: sys-bus, mountPath: /sys/bus, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: sys-kernel-mm, mountPath: /sys/kernel/mm, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: sys-fs-cgroup, mountPath: /sys/fs/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
      volumes:
        - {name: config, configMap: {name: cnr-agent}}
        - {name: reports, configMap: {name: cnr-agent-reports}}
        - {name: certificate, emptyDir: {}}
        - {name: nothing, emptyDir: {}}
        - {name: socket, hostPath: {path: /run/cnr-agent, type: DirectoryOrCreate}}
        - {name: plugin-sockets, hostPath: {path: "/var/lib/katalyst/plugin-socks", type: DirectoryOrCreate}}
        - {name: kubelet, hostPath: {path: "/var/lib/kubelet", type: Directory}}
        - {name: pki, hostPath: {path: "/var/lib/kubelet/pki", type: DirectoryOrCreate}}
        - {name: file-0, hostPath: {path: "/var/lib/kubelet/kubeconfig", type: FileOrCreate}}
        - {name: file-1, hostPath: {path: "/var/lib/kubelet/bootstrap-kubeconfig", type: FileOrCreate}}
        - {name: sys-devices, hostPath: {path: /sys/devices, type: Directory}}
        - {name: sys-class, hostPath: {path: /sys/class, type: Directory}}
        - {name: sys-bus, hostPath: {path: /sys/bus, type: Directory}}
        - {name: sys-kernel-mm, hostPath: {path: /sys/kernel/mm, type: Directory}}
        - {name: sys-fs-cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}

---
# Source: cnr-agent/templates/event-policy.yaml
# An agent's Events must name its own node. A node's credential is the kubelet's too, so of that one only the Events in
# the agent's name are this policy's concern.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cnr-agent-events
spec:
  failurePolicy: Fail
  matchConstraints:
    # Requests to events.k8s.io are converted to this version, and so are judged too.
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [events]
  matchConditions:
    - name: an-agent
      expression: >-
        request.userInfo.username == "system:serviceaccount:kube-system:cnr-agent" ||
        (request.userInfo.username.startsWith("system:node:") && [object, oldObject].exists(event, event != null &&
        "cnr-agent" in [event.?source.?component.orValue(""), event.?reportingComponent.orValue("")]))
  variables:
    - name: node
      expression: "request.userInfo.username.startsWith('system:node:') ? request.userInfo.username.substring(12) : request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')"
  validations:
    - expression: >-
        variables.node != "" && [object, oldObject].all(event, event == null ||
        (event.?source.?host.orValue("") == variables.node &&
        event.?reportingInstance.orValue("") in ["", variables.node]))
      message: an agent may write only its own node's Events, with a credential that names that node
      reason: Forbidden
---
# Source: cnr-agent/templates/policy.yaml
# RBAC cannot tie an object's name to the caller's node, so this does. Other writers are not its concern.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cnr-agent
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [node.katalyst.kubewharf.io, topology.node.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [customnoderesources, customnoderesources/status, noderesourcetopologies]
  matchConditions:
    - name: an-agent
      expression: >-
        request.userInfo.username == "system:serviceaccount:kube-system:cnr-agent" ||
        request.userInfo.username.startsWith("system:node:")
  variables:
    - name: node
      expression: "request.userInfo.username.startsWith('system:node:') ? request.userInfo.username.substring(12) : request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')"
  validations:
    - expression: 'variables.node == (object == null ? oldObject : object).metadata.name'
      message: an agent may write only its own node's objects, with a credential that names that node
      reason: Forbidden
---
# Source: cnr-agent/templates/event-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cnr-agent-events
spec:
  policyName: cnr-agent-events
  validationActions: [Deny]

---
# Source: cnr-agent/templates/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cnr-agent
spec:
  policyName: cnr-agent
  validationActions: [Deny]
