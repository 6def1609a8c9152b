{{- $version := "" -}}
{{- range list "v1alpha1" "v1beta1" "v1" -}}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $version = . }}{{ end -}}
{{- end -}}
{{- if and (include "hasScheduler" .) $version .Values.scheduler.byNamespaceLabel -}}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-scheduler
spec:
  # A pod with the default scheduler is better than no pod.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      matchLabels: {node.katalyst.kubewharf.io/scheduler: cnr-scheduler}
    # Neither the scheduler nor the agents may wait for the scheduler.
    objectSelector:
      matchExpressions:
        - {key: app.kubernetes.io/name, operator: NotIn, values: [cnr-scheduler, cnr-agent]}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    - name: for-the-default-scheduler
      expression: object.spec.schedulerName == "default-scheduler" && object.spec.?nodeName.orValue("") == ""
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "replace", path: "/spec/schedulerName", value: "cnr-scheduler"}]'
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-scheduler
spec:
  policyName: {{ .Release.Name }}-scheduler
{{- end }}
