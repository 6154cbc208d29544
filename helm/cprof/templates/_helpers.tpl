{{- define "cprof.name" -}}
{{- ternary .Release.Name (printf "%s-cprof" .Release.Name) (contains "cprof" .Release.Name) -}}
{{- end }}

{{- define "cprof.selector" -}}
app.kubernetes.io/name: cprof
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cprof.labels" -}}
{{ include "cprof.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* An upload's URL, with its settings after the #. Takes the upload and its index. */}}
{{- define "cprof.uploadUrl" -}}
{{- $upload := index . 0 }}
{{- $folder := printf "/etc/cprof/upload-%d" (index . 1) }}
{{- $settings := dict "tenant" $upload.tenant "user" $upload.user "format" $upload.format "s3-endpoint" $upload.s3Endpoint }}
{{- range $key, $setting := dict "token" "token-file" "password" "password-file" "headers" "header-file" "ca" "ca" "cert" "cert" "key" "key" }}
{{- with get (default dict $upload.secret) $key }}
{{- $_ := set $settings $setting (printf "%s/%s" $folder .) }}
{{- end }}
{{- end }}
{{- $pairs := list }}
{{- range $key, $value := $settings }}
{{- if $value }}
{{- $pairs = append $pairs (printf "%s=%s" $key ($value | toString | urlquery | replace "+" "%20" | replace "%2F" "/")) }}
{{- end }}
{{- end }}
{{- $upload.url }}{{ if $pairs }}#{{ join "&" $pairs }}{{ end }}
{{- end }}

{{/* Arguments, since variables would also reach a cprof that is run with kubectl exec. */}}
{{- define "cprof.args" -}}
{{- $values := .Values }}
{{- $options := dict
  "listen" (printf ":%d" (int $values.metrics.port))
  "frequency" (int $values.frequency)
  "window" $values.window
  "features" $values.features
  "max-cpu" $values.maxCpu
  "max-memory" $values.maxMemory
  "retain-size" $values.data.retainSize
  "retain-time" $values.data.retainTime
  "kube-api" (ternary "in-cluster" "" $values.kubernetesApi)
  "host-root" (ternary "/host" "" $values.mountPodLogs)
  "pod-labels" (join "," $values.podLabelsAsTags)
  "pod-namespace" (join "," $values.select.namespaces)
  "exclude-pod-namespace" (join "," $values.select.excludeNamespaces)
  "pod-selector" $values.select.labels }}
{{- $args := list "--all" }}
{{- range $name, $value := $options }}
{{- /* A large number would be printed with an exponent. */}}
{{- if kindIs "float64" $value }}{{ $value = toJson $value }}{{ end }}
{{- if toString $value }}{{ $args = append $args (printf "--%s=%v" $name $value) }}{{ end }}
{{- end }}
{{- range $key, $value := $values.tags }}
{{- $args = append $args (printf "--tag=%s=%s" $key $value) }}
{{- end }}
{{- range $index, $upload := $values.uploads }}
{{- $args = append $args (printf "--upload=%s" (include "cprof.uploadUrl" (list $upload $index))) }}
{{- end }}
{{- $escaped := list }}
{{- range $args }}{{ $escaped = append $escaped (replace "$" "$$" .) }}{{ end }}
{{- toYaml (concat $escaped $values.extraArgs) }}
{{- end }}
