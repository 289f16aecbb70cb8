apiVersion: tazuna.pepabo.com/v1
kind: GenesisSecret
spec:
  secrets:
    - uri: op://example.1password.com/shop-production/payments
      items:
        credential:
          mapTo: PAYMENTS_API_KEY
  outputs:
    - kubernetesSecret:
        namespace: shop-production
        name: payments
