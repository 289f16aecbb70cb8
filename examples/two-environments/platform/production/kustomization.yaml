namespace: shop-production
resources:
  - ../base
