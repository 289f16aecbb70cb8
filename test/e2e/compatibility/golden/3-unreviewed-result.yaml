command: apply
durationMs: ANY
error:
  code: not-reviewed
  message: 2 changes are not in the plan with digest 00000000000000000000; nothing was changed
  remedy: Review the plan as it is now, and apply that with its digest, 0972f8556f6fcabb5a6c.
formatVersion: 1
kind: result
outcome: refused
plan:
  deployedCommits:
    - c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
  digest: 0972f8556f6fcabb5a6c
  factsVersion: 2
  formatVersion: 1
  hasChanges: true
  kind: plan
  manifests:
    - changes:
        - action: create
          apiVersion: v1
          diff: |
            @@ -0,0 +1,7 @@
            +apiVersion: v1
            +data:
            +  key: value
            +kind: ConfigMap
            +metadata:
            +  name: added
            +  namespace: shop
          facts:
            - CWD9l7yqYZdS
          fingerprint: c1acjmNexUon
          highlights: []
          kind: ConfigMap
          name: added
          namespace: shop
          notes:
            - message: It was deleted in the cluster, and is created again.
              severity: warning
              topic: reverts-edit
      deployType: upgrade
      fingerprint: c1acjmNexUon
      held: []
      name: base
      notes: []
      status: deploy
      type: kustomize
      unchanged: 4
    - changes: []
      deployType: upgrade
      fingerprint: nFwvbgLv1vtP
      held: []
      name: policies
      notes: []
      origin: LOOPBACK/policies:2@sha256:a55138019bcf96b1274b364bc820f5ed68ad3fc7ae2c5211b9bfdd9aaa83e915
      status: unchanged
      type: oras
      unchanged: 1
    - changes: []
      deployType: upgrade
      fingerprint: nFwvbgLv1vtP
      held: []
      name: credentials
      notes: []
      status: unchanged
      type: genesissecret
      unchanged: 1
    - changes:
        - action: update
          apiVersion: v1
          diff: |
            @@ -1,6 +1,6 @@ data
             apiVersion: v1
             data:
            -  megabytes: "1"
            +  megabytes: "128"
             kind: ConfigMap
             metadata:
               annotations:
          facts:
            - xXTFcl9e90la
          fingerprint: TQ2Rk5WRuxEZ
          highlights:
            - subject: cache
              text: changes megabytes
              topic: settings
          kind: ConfigMap
          name: cache
          namespace: shop
          notes:
            - message: "Reverts an edit made in the cluster: data.megabytes (set by testbed)."
              severity: warning
              topic: reverts-edit
      deployType: upgrade
      fingerprint: TQ2Rk5WRuxEZ
      held: []
      name: cache
      notes:
        - message: "Upgrades: release shop/cache."
          severity: info
          topic: lifecycle
      status: deploy
      type: helmfile
      unchanged: 0
    - changes: []
      chart:
        name: web
        previousVersion: 2.0.0
        version: 2.0.0
      deployType: upgrade
      fingerprint: nFwvbgLv1vtP
      held: []
      name: web
      notes: []
      status: unchanged
      type: helm
      unchanged: 4
    - changes: []
      deployType: upgrade
      fingerprint: nFwvbgLv1vtP
      held:
        - accept: "accept: [{ row: env, object: Deployment/forum, item: LEVEL }]"
          item: LEVEL
          object:
            apiVersion: apps/v1
            kind: Deployment
            name: forum
            namespace: shop
          reason: In an upgrade, environment variables are not updated.
          row: env
          verb: update
        - accept: "accept: [{ row: env, object: Deployment/forum, item: THEME }]"
          item: THEME
          object:
            apiVersion: apps/v1
            kind: Deployment
            name: forum
            namespace: shop
          reason: In an upgrade, environment variables are not updated.
          row: env
          verb: update
      name: vendor
      notes: []
      status: unchanged
      type: kustomize
      unchanged: 1
  notes: []
  order:
    edges:
      - from: n0
        to: n1
    nodes:
      - id: n0
        label: ConfigMap shop/added
        manifest: base
      - id: n1
        label: ConfigMap shop/cache
        manifest: cache
  summary:
    create: 1
    delete: 0
    recreate: 0
    unchanged: 11
    update: 1
  target:
    clusterUid: 00000000-0000-4000-8000-000000000001
    context: testbed
    id: a08f4d61c7260cb8
    project: shop
    stateNamespace: shop-state
  unfinishedCommits: []
rollbacks: []
steps: []
unreviewed:
  - action: create
    apiVersion: v1
    kind: ConfigMap
    manifest: base
    name: added
    namespace: shop
    reasons:
      - restores it after it was deleted in the cluster
  - action: update
    apiVersion: v1
    kind: ConfigMap
    manifest: cache
    name: cache
    namespace: shop
    reasons:
      - reverts an edit of data.megabytes
