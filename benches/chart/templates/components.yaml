{{- define "labels" -}}
app.kubernetes.io/name: {{ .name }}
app.kubernetes.io/instance: {{ .root.Release.Name }}
{{- end }}

{{- define "metadata" -}}
name: {{ .name }}
namespace: {{ .root.Release.Namespace }}
labels: {{- include "labels" . | nindent 2 }}
{{- end }}

{{- range until (int .Values.components) }}
{{- $component := dict "name" (printf "component-%d" .) "root" $ }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "metadata" $component | nindent 2 }}
data:
  run: {{ quote $.Values.run }}
---
apiVersion: v1
kind: Service
metadata: {{- include "metadata" $component | nindent 2 }}
spec:
  selector: {{- include "labels" $component | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: 8080 }
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "metadata" $component | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "labels" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "labels" $component | nindent 8 }}
    spec:
      containers:
        - name: app
          image: registry.example/{{ $component.name }}:{{ $.Chart.Version }}
          envFrom:
            - configMapRef: { name: {{ $component.name }} }
          resources: {{- toYaml $.Values.resources | nindent 12 }}
{{- end }}
