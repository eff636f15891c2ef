# Valid objects that a bare API server would refuse, or would dial out for. LISTENER is the test's.
apiVersion: v1
kind: Pod
metadata: { name: bare }
spec:
  priorityClassName: system-node-critical
  containers: [{ name: app, image: app, securityContext: { privileged: true } }]
---
apiVersion: v1
kind: Service
metadata: { name: dual }
spec: { ipFamilyPolicy: RequireDualStack, ports: [{ port: 80 }] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: everything }
webhooks:
- name: everything.example.org
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: { url: "https://LISTENER/" }
  rules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"] }]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1.aggregated.example.org }
spec:
  group: aggregated.example.org
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: { namespace: default, name: absent }
---
apiVersion: aggregated.example.org/v1
kind: Thing
metadata: { name: aggregated }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.org }
spec:
  group: example.org
  scope: Cluster
  names: { kind: Widget, plural: widgets }
  conversion:
    strategy: Webhook
    webhook: { conversionReviewVersions: [v1], clientConfig: { url: "https://LISTENER/" } }
  versions:
  - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }
  - { name: v2, served: true, storage: false, schema: { openAPIV3Schema: { type: object } } }
---
apiVersion: example.org/v2
kind: Widget
metadata: { name: converted }
