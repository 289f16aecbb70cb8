image: nginxinc/nginx-unprivileged
replicas: 1
