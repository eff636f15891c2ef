apiVersion: v1
kind: ConfigMap
metadata:
  name: facts
  labels:
    tier: first
    tier: last
  annotations:
data:
  release: {{ .Release.Namespace }}/{{ .Release.Name }}
  kubeVersion: {{ .Capabilities.KubeVersion.Version }}
  hasGroup: {{ .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" | quote }}
  hasKind: {{ .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor" | quote }}
  settings: {{ toJson .Values.settings | b64enc }}
