apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels:
  annotations:
    kube: {{ .Capabilities.KubeVersion.Minor | quote }}
    removable: {{ .Values.removable | default "absent" }}
spec:
  selector:
    matchLabels: {app: traps}
  template:
    metadata:
      labels: {app: traps}
    spec:
      initContainers:
        - {name: migrate, image: migrate}
        - {name: cache, image: cache}
      containers:
        - name: sidecar
          image: sidecar:1
        - name: main
          image: main:1
          args: [--port=80, --level=info]
          env:
            - {name: B, value: {{ .Values.greeting | quote }}}
            - {name: A, value: $(B)}
{{- if .Capabilities.APIVersions.Has "monitoring.example/v1" }}
---
apiVersion: monitoring.example/v1
kind: Monitor
metadata:
  name: {{ .Release.Name }}
{{- end }}
{{- if .Values.random }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  key: {{ randAlphaNum 20 | quote }}
{{- end }}
{{- if .Values.broken }}{{ range until 40 }}{{ end }}{{ fail (printf "first line%s\nlast line" (repeat 40 "\nmore")) }}{{ end }}
