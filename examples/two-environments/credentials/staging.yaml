apiVersion: tazuna.pepabo.com/v1
kind: GenesisSecret
spec:
  provider: sandbox-keys
  secrets:
    - items:
        PAYMENTS_API_KEY:
          mapTo: PAYMENTS_API_KEY
  outputs:
    - kubernetesSecret:
        namespace: shop-staging
        name: payments
