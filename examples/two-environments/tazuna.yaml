apiVersion: tazuna.pepabo.com/v1
kind: Tazuna
metadata:
  name: shop
spec:
  # Each environment has its own state and namespace, so the two may share a cluster.
  stateNamespace: tazuna-{{ .Environment }}
  environments:
    staging:
      context: staging-tokyo
      context_matches: [staging-.*]
    production:
      context: prod-tokyo
      context_matches: [prod-.*]
      after: [staging]
  providers:
    - name: sandbox-keys
      type: envfile
      envfile:
        path: credentials/sandbox.env
  manifests:
    - name: platform
      description: The namespace and its default limits
      type: kustomize
      path: platform/{{ .Environment }}

    - name: policies
      description: Network policies that the security team publishes
      type: oras
      dependsOn: [platform]
      oras:
        reference: registry.example.com/platform/policies:1.0.0
        delegate:
          type: kustomize
          kustomize:
            defaultNamespace: shop-{{ .Environment }}

    - name: credentials
      description: The payment provider's API key
      type: genesissecret
      path: credentials/{{ .Environment }}.yaml
      dependsOn: [platform]

    - name: cache
      type: helmfile
      path: cache
      dependsOn: [platform]
      helmfile:
        wait: true
        vars:
          namespace:
            from: static
            static: shop-{{ .Environment }}
          megabytes:
            from: static
            static: "{{ if eq .Environment `production` }}256{{ else }}64{{ end }}"

    - name: shop
      type: helm
      path: shop/chart
      dependsOn: [policies, credentials, cache]
      helm:
        namespace: shop-{{ .Environment }}
        valuesFiles:
          - shop/{{ .Environment }}/values.yaml
        secretValuesFiles:
          - shop/{{ .Environment }}/secret-values.yaml
