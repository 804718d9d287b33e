apiVersion: v2
name: stackd
description: Servers and pools of workers that run Terraform Stacks on Terraform or OpenTofu
type: application
version: 0.1.0
appVersion: 0.1.0
# The sandbox needs user namespaces for pods, which are on by default from this release.
kubeVersion: '>=1.33.0-0'
