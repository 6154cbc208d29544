apiVersion: v2
name: cprof
description: A continuous profiler on every node, with profiles named by pod
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
