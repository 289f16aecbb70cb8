command: rollback
durationMs: ANY
formatVersion: 1
held:
  - web
kind: result
outcome: succeeded
plan:
  deployedCommits:
    - c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
  digest: 9292e19d6686a74776f1
  factsVersion: 2
  formatVersion: 1
  hasChanges: true
  kind: plan
  manifests:
    - changes:
        - action: update
          apiVersion: apps/v1
          diff: |
            @@ -12,7 +12,7 @@ spec
               namespace: shop
             spec:
               progressDeadlineSeconds: 600
            -  replicas: 2
            +  replicas: 1
               revisionHistoryLimit: 10
               selector:
                 matchLabels:
            @@ -28,7 +28,7 @@ spec.template.spec.containers[name=main]
                     app: web
                 spec:
                   containers:
            -      - image: web:2
            +      - image: web:1
                     imagePullPolicy: IfNotPresent
                     name: main
                     resources: {}
          facts:
            - ewLpqXlIsKfA
            - GvQd_T8ZNGjc
          fingerprint: t70rvR7zVRvx
          highlights:
            - subject: web
              text: image 2 → 1
              topic: image
            - subject: web
              text: replicas 2 → 1
              topic: replicas
          kind: Deployment
          name: web
          namespace: shop
          notes: []
        - action: create
          apiVersion: v1
          diff: ""
          facts: []
          fingerprint: nFwvbgLv1vtP
          highlights: []
          kind: ConfigMap
          name: on-rollback
          namespace: shop
          notes:
            - message: Runs with each deploy of its manifest.
              severity: info
              topic: lifecycle
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  key: (hidden)
            -kind: Secret
            -metadata:
            -  name: session
            -  namespace: shop
          facts:
            - gxGKcGOp8BOS
          fingerprint: Rcet_1gEd_FP
          highlights: []
          kind: Secret
          name: session
          namespace: shop
          notes: []
      chart:
        name: web
        previousVersion: 2.0.0
        version: 1.0.0
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: Secret
          name: session
          namespace: shop
      deployType: rollback
      fingerprint: kpLhnWaGp0d2
      held: []
      name: web
      notes:
        - message: Rolls back to revision 1.
          severity: info
          topic: lifecycle
      status: deploy
      type: helm
      unchanged: 1
  notes: []
  order:
    edges:
      - from: n0
        to: n1
      - from: n1
        to: n2
    nodes:
      - id: n0
        label: Deployment shop/web
        manifest: web
      - id: n1
        label: ConfigMap shop/on-rollback
        manifest: web
      - id: n2
        label: delete Secret shop/session
        manifest: web
  summary:
    create: 1
    delete: 1
    recreate: 0
    unchanged: 1
    update: 1
  target:
    clusterUid: 00000000-0000-4000-8000-000000000001
    context: testbed
    id: a08f4d61c7260cb8
    project: shop
    stateNamespace: shop-state
  unfinishedCommits: []
rollbacks: []
steps:
  - "web create ConfigMap on-rollback: done"
  - "web delete Secret session: done"
  - "web update Deployment web: done"
  - "web wait Deployment web: done"
unreviewed: []
