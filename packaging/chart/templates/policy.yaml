{{- if .Values.admissionPolicy -}}
# RBAC cannot tie an object's name to the caller's node, so this does. Other writers are not its concern.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}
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
        request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}" ||
        request.userInfo.username.startsWith("system:node:")
  variables:
    - name: node
      expression: {{ include "nodeOfCaller" . | quote }}
  validations:
    - expression: 'variables.node == (object == null ? oldObject : object).metadata.name'
      message: an agent may write only its own node's objects, with a credential that names that node
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}
spec:
  policyName: {{ .Release.Name }}
  validationActions: [Deny]
{{- end }}
