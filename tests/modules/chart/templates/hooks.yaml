{{- range $name, $events := dict "migrate" "pre-install, pre-upgrade" "clean-up" "post-delete" "smoke" "test" "undo" "pre-rollback" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: job, image: "job:{{ $.Values.migration }}"}
{{- end }}
