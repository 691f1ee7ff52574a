{{/* Takes (list $ COMPONENT). */}}
{{- define "ianagents.labels" -}}
app.kubernetes.io/name: ianagents
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* What every pod shares. It ends inside the one container, which the caller finishes. */}}
{{- define "ianagents.pod" -}}
automountServiceAccountToken: false
# Kubernetes would otherwise set IANAGENTS_* variables of its own.
enableServiceLinks: false
terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
volumes:
  - { name: tmp, emptyDir: {} }
  - { name: cache, emptyDir: {} }
  {{- with .Values.tlsSecret }}
  - { name: tls, secret: { secretName: {{ quote . }}, defaultMode: 288 } } # 0440
  {{- end }}
containers:
  - name: ianagents
    image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
      - { name: cache, mountPath: /cache }
      {{- if .Values.tlsSecret }}
      - { name: tls, mountPath: /tls, readOnly: true }
      {{- end }}
    envFrom:
      - secretRef: { name: {{ quote .Values.secret }} }
    env:
      {{- $_ := required "Set settings.KAFKA_SERVERS." .Values.settings.KAFKA_SERVERS }}
      {{- $_ := required "Set settings.PUBLIC_URL." .Values.settings.PUBLIC_URL }}
      - { name: IANAGENTS_METRICS_PORT, value: {{ quote .Values.metricsPort }} }
      {{- range $name, $value := .Values.settings }}
      {{- /* As JSON, since `quote` would turn 6000000 into 6e+06. */}}
      {{- with ternary $value (toJson $value) (kindIs "string" $value) }}
      - { name: IANAGENTS_{{ $name }}, value: {{ quote . }} }
      {{- end }}
      {{- end }}
{{- end }}
