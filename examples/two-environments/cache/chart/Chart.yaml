apiVersion: v2
name: memcached
version: 1.0.0
appVersion: 1.6.38
