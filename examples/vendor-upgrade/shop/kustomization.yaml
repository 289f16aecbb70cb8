namespace: shop
resources:
  - namespace.yaml
  # To upgrade, name the next release here.
  - ../vendor/1.0
