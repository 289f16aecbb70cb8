apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    # Runs with each deploy, and must succeed before the Deployment changes.
    werf.io/weight: "-1"
    werf.io/delete-policy: before-creation
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ .Values.image }}:{{ .Values.tag }}
          command: [echo, migrated]
          envFrom:
            - secretRef:
                name: {{ .Release.Name }}
