{{- range list "ingest-api" "mcp-gateway" }}
{{- $labels := include "ianagents.labels" (list $ .) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: http, port: 8470, targetPort: http }
{{- end }}
{{- if .Values.ingress.enabled }}
{{- $host := (urlParse .Values.settings.PUBLIC_URL).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "ianagents.labels" (list . "ingress") | nindent 4 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- range $path, $name := dict "/mcp" "mcp-gateway" "/" "ingest-api" }}
          - path: {{ $path }}
            pathType: Prefix
            backend:
              service: { name: {{ $.Release.Name }}-{{ $name }}, port: { name: http } }
          {{- end }}
{{- end }}
