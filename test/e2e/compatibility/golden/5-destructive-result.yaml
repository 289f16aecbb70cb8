command: apply
durationMs: ANY
error:
  code: destructive
  message: the plan is destructive; nothing was changed
  problems:
    - message: Deletes PersistentVolumeClaim shop/uploads and its data.
      severity: error
  remedy: "If that is intended, add --allow-destructive. To keep an object that is pruned, annotate it with helm.sh/resource-policy: keep."
formatVersion: 1
kind: result
outcome: refused
plan:
  deployedCommits:
    - c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
  digest: 0bd030afe53d0ac97b7f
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
        - action: delete
          apiVersion: v1
          destructive: Deletes PersistentVolumeClaim shop/uploads and its data.
          diff: |
            @@ -1,12 +0,0 @@
            -apiVersion: v1
            -kind: PersistentVolumeClaim
            -metadata:
            -  name: uploads
            -  namespace: shop
            -spec:
            -  accessModes:
            -  - ReadWriteOnce
            -  resources:
            -    requests:
            -      storage: 1Gi
            -  storageClassName: standard
          facts:
            - s-x8IiaOPg_w
          fingerprint: BwZ7QKamGra4
          highlights: []
          kind: PersistentVolumeClaim
          name: uploads
          namespace: shop
          notes: []
        - action: delete
          apiVersion: apps/v1
          diff: |
            @@ -1,21 +0,0 @@
            -apiVersion: apps/v1
            -kind: Deployment
            -metadata:
            -  name: worker
            -  namespace: shop
            -spec:
            -  selector:
            -    matchLabels:
            -      app: worker
            -  template:
            -    metadata:
            -      labels:
            -        app: worker
            -    spec:
            -      containers:
            -      - image: app:built
            -        name: main
            -      volumes:
            -      - configMap:
            -          name: flags-65d854mh64
            -        name: flags
          facts:
            - 2bnYV_MrBrH7
          fingerprint: QnnWo7aGGXna
          highlights: []
          kind: Deployment
          name: worker
          namespace: shop
          notes: []
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: PersistentVolumeClaim
          name: uploads
          namespace: shop
        - apiVersion: apps/v1
          causes:
            - prune
          kind: Deployment
          name: worker
          namespace: shop
      deployType: upgrade
      fingerprint: C9Awr-U9Csl7
      held: []
      name: base
      notes:
        - message: Namespace shop is not deleted, because it holds ConfigMap shop/cache, Secret shop/payments, ConfigMap shop/policies, Deployment shop/forum, Secret shop/web, Deployment shop/web, ConfigMap shop/on-rollback, Job shop/migrate and 2 more.
          severity: warning
          topic: not-pruned
      status: deploy
      type: kustomize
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
        label: ConfigMap shop/added
        manifest: base
      - id: n1
        label: delete Deployment shop/worker
        manifest: base
      - id: n2
        label: delete PersistentVolumeClaim shop/uploads
        manifest: base
  summary:
    create: 1
    delete: 2
    recreate: 0
    unchanged: 1
    update: 0
  target:
    clusterUid: 00000000-0000-4000-8000-000000000001
    context: testbed
    id: a08f4d61c7260cb8
    project: shop
    stateNamespace: shop-state
  unfinishedCommits: []
rollbacks: []
steps: []
unreviewed: []
