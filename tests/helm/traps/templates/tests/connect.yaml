apiVersion: v1
kind: Pod
metadata:
  name: hook
  annotations:
    helm.sh/hook: test
