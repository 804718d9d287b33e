# RBAC cannot tell a dry run from a write. With this policy a plan's write is refused, whatever its role allows.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stackd-dry-runs-only
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ['*']
        apiVersions: ['*']
        resources: ['*/*']
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: is-a-plan
      expression: >-
        request.userInfo.username.startsWith("stackd:") && request.userInfo.username.endsWith(":operation:plan")
  validations:
    - expression: request.dryRun
      message: A plan may make dry runs only.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stackd-dry-runs-only
spec:
  policyName: stackd-dry-runs-only
  validationActions: [Deny]
