{{- /*
Not in crds/, since Helm 4 applies that folder over an existing CRD, and so fails on a cluster that has Katalyst's.
A hook is no part of the release, so no upgrade, rollback or uninstall touches it. Without a cluster every lookup is
empty, which the namespace tells apart from a missing CRD.
*/ -}}
{{- $crd := .Files.Get "crd.yaml" | fromYaml -}}
{{- if and .Values.crd (lookup "v1" "Namespace" "" "default") (not (lookup $crd.apiVersion $crd.kind "" $crd.metadata.name)) -}}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade") -}}
{{ toYaml $crd }}
{{- end }}
