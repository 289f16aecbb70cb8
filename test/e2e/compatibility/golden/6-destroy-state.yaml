chunks: 0
goTazuna: []
heads:
  - name: tazuna.project
    record:
      deployedCommits: {}
helm: []
