{{- if and (not .Values.kubernetesApi) (or .Values.select.labels .Values.podLabelsAsTags) }}
{{- fail "select.labels and podLabelsAsTags need kubernetesApi" }}
{{- end }}
{{- if and (not .Values.kubernetesApi) (not .Values.mountPodLogs) (or .Values.select.namespaces .Values.select.excludeNamespaces) }}
{{- fail "choosing namespaces needs kubernetesApi or mountPodLogs" }}
{{- end }}
{{- $name := include "cprof.name" . }}
{{- $hasAppArmorField := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if not $hasAppArmorField }}
{{- $_ := set $annotations "container.apparmor.security.beta.kubernetes.io/cprof" "unconfined" }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cprof.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "cprof.selector" . | nindent 6 }}
  # No surge: two recorders cannot share the node's data folder.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels: {{- merge (include "cprof.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml $annotations | nindent 8 }}
    spec:
      hostPID: true
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ .Values.kubernetesApi }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      {{- range $key, $value := pick .Values "priorityClassName" "imagePullSecrets" "tolerations" "nodeSelector" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: cprof
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "cprof.args" . | nindent 12 }}
          env:
            - name: CPROF_DATA
              value: /data
            - name: CPROF_NODE
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            {{- with .Values.aws.region }}
            - name: AWS_REGION
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.aws.existingSecret }}
          envFrom:
            - secretRef:
                name: {{ quote . }}
          {{- end }}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: {{ get (.Files.Get "capabilities.yaml" | fromYaml) .Values.capabilities | toJson }}
            seccompProfile:
              type: RuntimeDefault
            # The default AppArmor and SELinux policies forbid looking at processes outside the container.
            {{- if $hasAppArmorField }}
            appArmorProfile:
              type: Unconfined
            {{- end }}
            seLinuxOptions:
              type: spc_t
          ports:
            - name: metrics
              containerPort: {{ int .Values.metrics.port }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - name: data
              mountPath: /data
            {{- if .Values.mountPodLogs }}
            {{- range list "pods" "containers" }}
            - name: log-{{ . }}
              mountPath: /host/var/log/{{ . }}
              readOnly: true
            {{- end }}
            {{- end }}
            {{- range $index, $upload := .Values.uploads }}
            {{- if $upload.secret }}
            - name: upload-{{ $index }}
              mountPath: /etc/cprof/upload-{{ $index }}
              readOnly: true
            {{- end }}
            {{- end }}
      volumes:
        - name: data
          hostPath:
            path: {{ .Values.data.hostPath | default (printf "/var/lib/cprof-%s-%s" .Release.Namespace $name) | quote }}
            type: DirectoryOrCreate
        {{- if .Values.mountPodLogs }}
        {{- range list "pods" "containers" }}
        - name: log-{{ . }}
          hostPath:
            path: /var/log/{{ . }}
            type: Directory
        {{- end }}
        {{- end }}
        {{- range $index, $upload := .Values.uploads }}
        {{- with $upload.secret }}
        - name: upload-{{ $index }}
          secret:
            secretName: {{ quote .name }}
            defaultMode: 256
        {{- end }}
        {{- end }}
