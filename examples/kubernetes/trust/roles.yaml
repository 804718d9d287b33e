# What the two roles may do. `stackd trust kubernetes` prints the bindings, which name these roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackd:shop:dev:read
rules:
  # The provider lists the definitions to find the schema of any manifest.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [shop.example.com]
    resources: [featureflags]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackd:shop:dev:write
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [featureflags.shop.example.com]
    verbs: [create, patch, delete]
  - apiGroups: [shop.example.com]
    resources: [featureflags]
    verbs: [get, create, patch, delete]
