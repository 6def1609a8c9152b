{{- if .Values.admissionPolicy -}}
# An agent's Events must name its own node. A node's credential is the kubelet's too, so of that one only the Events in
# the agent's name are this policy's concern.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-events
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
        request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}" ||
        (request.userInfo.username.startsWith("system:node:") && [object, oldObject].exists(event, event != null &&
        "cnr-agent" in [event.?source.?component.orValue(""), event.?reportingComponent.orValue("")]))
  variables:
    - name: node
      expression: {{ include "nodeOfCaller" . | quote }}
  validations:
    - expression: >-
        variables.node != "" && [object, oldObject].all(event, event == null ||
        (event.?source.?host.orValue("") == variables.node &&
        event.?reportingInstance.orValue("") in ["", variables.node]))
      message: an agent may write only its own node's Events, with a credential that names that node
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-events
spec:
  policyName: {{ .Release.Name }}-events
  validationActions: [Deny]
{{- end }}
