resources:
  - namespace.yaml
  - limits.yaml
