command: apply
durationMs: ANY
formatVersion: 1
kind: result
outcome: succeeded
plan:
  deployedCommits:
    - e74ec615d6cbd420c830a129e283b1c6fa5ab6da
  digest: 71642166a90e49e73af7189cdaef
  factsVersion: 2
  formatVersion: 1
  hasChanges: true
  images:
    - app=app:built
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
            - iyA-VKvyP18t
            - GhItV0-TEfud
            - 46jejR0_AljW
            - XPkWyBKg1Txj
            - EoSk_UJGhDY0
          fingerprint: ZkJBGHZld1TK
          highlights: []
          kind: ConfigMap
          name: added
          namespace: shop
          notes: []
          outlines:
            - _aw7vRUIsupX:AvB-C8PpFtdKJpKwj-sm
        - action: create
          apiVersion: v1
          diff: |
            @@ -1,7 +1,7 @@ data
             apiVersion: v1
             data:
            -  edition: "1"
            +  edition: "2"
             kind: ConfigMap
             metadata:
            -  name: flags-97thmdhmt5
            +  name: flags-65d854mh64
               namespace: shop
          facts:
            - YzjOVSoiO-F5
            - 9cbq39A99hw8
          fingerprint: dtHJXgdPOyqd
          highlights:
            - subject: flags-65d854mh64
              text: changes edition
              topic: settings
          kind: ConfigMap
          name: flags-65d854mh64
          namespace: shop
          notes: []
          outlines:
            - BMeCoSb9wgha:wAyL
          renamedFrom: flags-97thmdhmt5
          version1:
            facts:
              - KVkG7zllqBH4
              - Ycu7V_nWAMbH
              - Ck9lX8IaiK1I
              - a50pYP0LgVeU
              - Iql6ji_SySr5
            fingerprint: f9KMz3T_DV_5
        - action: update
          apiVersion: apps/v1
          diff: |
            @@ -24,7 +24,7 @@ spec.template.spec.containers[name=main]
                     app: worker
                 spec:
                   containers:
            -      - image: app:1
            +      - image: app:built
                     imagePullPolicy: IfNotPresent
                     name: main
                     resources: {}
            @@ -38,5 +38,5 @@ spec.template.spec.volumes[name=flags].configMap
                   volumes:
                   - configMap:
                       defaultMode: 420
            -          name: flags-97thmdhmt5
            +          name: flags-65d854mh64
                     name: flags
          facts:
            - Mh755_tSMnOl
            - YzjOVSoiO-F5
            - 9cbq39A99hw8
          fingerprint: zejb3MzQ31Ni
          highlights:
            - subject: worker
              text: image 1 → built
              topic: image
          kind: Deployment
          name: worker
          namespace: shop
          notes: []
          version1:
            facts:
              - tk3q0TH1cjI5
              - Q7CG4Ukog0q8
            fingerprint: opCmub-qa7pD
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  key: value
            -kind: ConfigMap
            -metadata:
            -  name: dropped
            -  namespace: shop
          facts:
            - Ypyqx_2pOokc
          fingerprint: bQE_V-SsclJC
          highlights: []
          kind: ConfigMap
          name: dropped
          namespace: shop
          notes: []
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  edition: "1"
            -kind: ConfigMap
            -metadata:
            -  name: flags-97thmdhmt5
            -  namespace: shop
          facts:
            - YzjOVSoiO-F5
          fingerprint: HnW-u-tjNPCw
          highlights: []
          kind: ConfigMap
          name: flags-97thmdhmt5
          namespace: shop
          notes: []
          renamedTo: flags-65d854mh64
          version1:
            facts:
              - UfZCgnkjckTl
            fingerprint: tB16l_bXRVaL
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: ConfigMap
          name: dropped
          namespace: shop
        - apiVersion: v1
          causes:
            - prune
          kind: ConfigMap
          name: flags-97thmdhmt5
          namespace: shop
      deployType: upgrade
      fingerprint: agrV46tFRW_I
      held: []
      name: base
      notes: []
      status: deploy
      type: kustomize
      unchanged: 2
      version1:
        fingerprint: r4JD6AplB8us
    - changes:
        - action: update
          apiVersion: v1
          diff: |
            @@ -1,6 +1,6 @@ data
             apiVersion: v1
             data:
            -  edition: "1"
            +  edition: "2"
             kind: ConfigMap
             metadata:
               annotations:
          facts:
            - 2o9wFQjp7sYn
          fingerprint: vq2sHOj7KEhP
          highlights:
            - subject: policies
              text: changes edition
              topic: settings
          kind: ConfigMap
          name: policies
          namespace: shop
          notes: []
      deployType: upgrade
      fingerprint: vq2sHOj7KEhP
      held: []
      name: policies
      notes: []
      origin: LOOPBACK/policies:2@sha256:a55138019bcf96b1274b364bc820f5ed68ad3fc7ae2c5211b9bfdd9aaa83e915
      previousOrigin: LOOPBACK/policies:1@sha256:bd0a33904d057b4b8b3b8bb763e2dd86b4e45a84d83e2608f08d91cde15618d2
      status: deploy
      type: oras
      unchanged: 0
    - changes:
        - action: update
          apiVersion: v1
          diff: |
            @@ -1,6 +1,6 @@ data
             apiVersion: v1
             data:
            -  API_KEY: (hidden)
            +  API_KEY: (hidden, changed)
             kind: Secret
             metadata:
               annotations:
          facts:
            - 3G7nWSVBhR28
          fingerprint: 1yf4XyXJH3Dn
          highlights:
            - subject: payments
              text: changes API_KEY
              topic: settings
          kind: Secret
          name: payments
          namespace: shop
          notes: []
      deployType: upgrade
      fingerprint: 1yf4XyXJH3Dn
      held: []
      name: credentials
      notes: []
      status: deploy
      type: genesissecret
      unchanged: 0
    - changes:
        - action: update
          apiVersion: v1
          diff: |
            @@ -1,6 +1,6 @@ data
             apiVersion: v1
             data:
            -  megabytes: "64"
            +  megabytes: "128"
             kind: ConfigMap
             metadata:
               annotations:
          facts:
            - S6nihEh1UUP2
          fingerprint: 7fyFOYlmiJeW
          highlights:
            - subject: cache
              text: changes megabytes
              topic: settings
          kind: ConfigMap
          name: cache
          namespace: shop
          notes: []
      deployType: upgrade
      fingerprint: 7fyFOYlmiJeW
      held: []
      name: cache
      notes:
        - message: "Upgrades: release shop/cache."
          severity: info
          topic: lifecycle
      status: deploy
      type: helmfile
      unchanged: 0
    - changes:
        - action: create
          apiVersion: v1
          diff: |
            @@ -0,0 +1,7 @@
            +apiVersion: v1
            +data:
            +  key: (hidden)
            +kind: Secret
            +metadata:
            +  name: session
            +  namespace: shop
          facts:
            - xo219FmPba9c
            - sxf42BDsB063
            - WFzA3hcMPLR0
            - XWSPEYK4v33N
            - JcK5YAw7TYYv
          fingerprint: fh_OpUDAi4rs
          highlights: []
          kind: Secret
          name: session
          namespace: shop
          notes: []
          outlines:
            - SIE9jUo3t9wO:AvB-C8PpFtdKJpKwj-sm
        - action: update
          apiVersion: apps/v1
          diff: |
            @@ -12,7 +12,7 @@ spec
               namespace: shop
             spec:
               progressDeadlineSeconds: 600
            -  replicas: 1
            +  replicas: 2
               revisionHistoryLimit: 10
               selector:
                 matchLabels:
            @@ -28,7 +28,7 @@ spec.template.spec.containers[name=main]
                     app: web
                 spec:
                   containers:
            -      - image: web:1
            +      - image: web:2
                     imagePullPolicy: IfNotPresent
                     name: main
                     resources: {}
          facts:
            - -rcy3k0YttWu
            - VCIua9reR45v
          fingerprint: SI6kcW6g7I1Z
          highlights:
            - subject: web
              text: image 1 → 2
              topic: image
            - subject: web
              text: replicas 1 → 2
              topic: replicas
          kind: Deployment
          name: web
          namespace: shop
          notes: []
        - action: create
          apiVersion: batch/v1
          diff: |
            @@ -14,6 +14,6 @@ spec.template.spec.containers[name=main]
                     app: migrate
                 spec:
                   containers:
            -      - image: app:1
            +      - image: app:built
                     name: main
                   restartPolicy: Never
          facts:
            - Mh755_tSMnOl
          fingerprint: n1uFPkrFV39j
          highlights:
            - subject: migrate
              text: image 1 → built
              topic: image
          kind: Job
          name: migrate
          namespace: shop
          notes:
            - message: A hook, made anew for this run. The diff shows how its source changed.
              severity: info
              topic: lifecycle
            - message: It is deleted after it has succeeded.
              severity: info
              topic: lifecycle
          version1:
            facts:
              - ygZtFYwl4-tl
            fingerprint: mCGZeNujTl3L
      chart:
        name: web
        previousVersion: 1.0.0
        version: 2.0.0
      deletions:
        - apiVersion: batch/v1
          causes:
            - succeeded
          kind: Job
          name: migrate
          namespace: shop
      deployType: upgrade
      fingerprint: NWYx1uoCyQg6
      held: []
      name: web
      notes: []
      status: deploy
      type: helm
      unchanged: 1
      version1:
        fingerprint: Io58u34qVcIk
    - changes:
        - action: update
          apiVersion: apps/v1
          diff: |
            @@ -29,7 +29,7 @@ spec.template.spec.containers[name=main]
                       value: info
                     - name: THEME
                       value: custom
            -        image: forum:1
            +        image: forum:2
                     imagePullPolicy: IfNotPresent
                     name: main
                     resources: {}
          facts:
            - 7qbPHNFpIFBo
          fingerprint: gW4o5oJdX5SP
          highlights:
            - subject: forum
              text: image 1 → 2
              topic: image
          kind: Deployment
          name: forum
          namespace: shop
          notes: []
      deployType: upgrade
      fingerprint: gW4o5oJdX5SP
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
      status: deploy
      type: kustomize
      unchanged: 0
    - changes:
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  key: value
            -kind: ConfigMap
            -metadata:
            -  name: legacy
            -  namespace: shop
          facts:
            - uy82KvKb-WkW
          fingerprint: 3nlrknQz7Bjs
          highlights: []
          kind: ConfigMap
          name: legacy
          namespace: shop
          notes: []
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: ConfigMap
          name: legacy
          namespace: shop
      deployType: delete
      fingerprint: 3nlrknQz7Bjs
      held: []
      name: legacy
      notes: []
      status: removed
      type: kustomize
      unchanged: 0
  notes: []
  order:
    edges:
      - from: n1
        to: n2
      - from: n0
        to: n3
      - from: n2
        to: n3
      - from: n3
        to: n4
      - from: n4
        to: n5
      - from: n5
        to: n6
      - from: n6
        to: n7
      - from: n6
        to: n8
      - from: n7
        to: n9
      - from: n8
        to: n9
      - from: n9
        to: n10
      - from: n10
        to: n11
      - from: n10
        to: n12
    nodes:
      - id: n0
        label: ConfigMap shop/added
        manifest: base
      - id: n1
        label: ConfigMap shop/flags-65d854mh64
        manifest: base
      - id: n2
        label: Deployment shop/worker
        manifest: base
      - id: n3
        label: ConfigMap shop/policies
        manifest: policies
      - id: n4
        label: Secret shop/payments
        manifest: credentials
      - id: n5
        label: ConfigMap shop/cache
        manifest: cache
      - id: n6
        label: Job shop/migrate
        manifest: web
      - id: n7
        label: Secret shop/session
        manifest: web
      - id: n8
        label: Deployment shop/web
        manifest: web
      - id: n9
        label: Deployment shop/forum
        manifest: vendor
      - id: n10
        label: delete ConfigMap shop/legacy
        manifest: legacy
      - id: n11
        label: delete ConfigMap shop/dropped
        manifest: base
      - id: n12
        label: delete ConfigMap shop/flags-97thmdhmt5
        manifest: base
  summary:
    create: 4
    delete: 3
    recreate: 0
    unchanged: 3
    update: 6
  target:
    clusterUid: 00000000-0000-4000-8000-000000000001
    context: testbed
    id: a08f4d61c7260cb8
    project: shop
    stateNamespace: shop-state
  unfinishedCommits: []
rollbacks: []
steps:
  - "base create ConfigMap added: done"
  - "base create ConfigMap flags-65d854mh64: done"
  - "base delete ConfigMap dropped: done"
  - "base delete ConfigMap flags-97thmdhmt5: done"
  - "base update Deployment worker: done"
  - "base wait Deployment worker: done"
  - "cache update ConfigMap cache: done"
  - "credentials update Secret payments: done"
  - "legacy delete ConfigMap legacy: done"
  - "policies update ConfigMap policies: done"
  - "vendor update Deployment forum: done"
  - "vendor wait Deployment forum: done"
  - "web create Job migrate: done"
  - "web create Secret session: done"
  - "web delete Job migrate: done, incidental"
  - "web update Deployment web: done"
  - "web wait Deployment web: done"
  - "web wait Job migrate: done"
unreviewed: []
