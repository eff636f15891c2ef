apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: planets.traps.example
spec:
  group: traps.example
  names: {kind: Planet, plural: planets}
  scope: Cluster
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodes.traps.example
spec:
  group: traps.example
  names: {kind: Node, plural: nodes}
  scope: Namespaced
