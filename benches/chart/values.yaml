components: 10
# The benchmark gives each run its own, so that no earlier build can serve it.
run: ""
resources:
  requests: { cpu: 100m, memory: 64Mi }
  limits: { memory: 128Mi }
