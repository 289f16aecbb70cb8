tag: 1.28.0
replicas: 2
