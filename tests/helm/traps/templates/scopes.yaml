apiVersion: v1
kind: Service
metadata:
  name: unset
---
apiVersion: v1
kind: Service
metadata:
  name: blank
  namespace: {{ .Values.nothing }}
---
apiVersion: v1
kind: Service
metadata:
  name: elsewhere
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: built-in-cluster
---
apiVersion: traps.example/v1
kind: Planet
metadata:
  name: custom-cluster
---
apiVersion: traps.example/v1
kind: Node
metadata:
  name: custom-namespaced
---
apiVersion: other.example/v1
kind: AllowList
metadata:
  name: unknown
---
# Switched off, so only this comment is left.
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: listed
