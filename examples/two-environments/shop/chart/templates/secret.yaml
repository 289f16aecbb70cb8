apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  annotations:
    werf.io/weight: "-2"
stringData:
  DATABASE_PASSWORD: {{ .Values.database.password | quote }}
  LICENCE: {{ werf_secret_file "licence.txt" | quote }}
