terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_manifest" "definition" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "featureflags.shop.example.com" }

    spec = {
      group = "shop.example.com"
      scope = "Cluster"
      names = { plural = "featureflags", kind = "FeatureFlag" }

      versions = [{
        name    = "v1"
        served  = true
        storage = true

        # Without properties, a plan would try a dry run of each flag, which the read role may not.
        schema = {
          openAPIV3Schema = {
            type       = "object"
            properties = { spec = { type = "object", properties = { enabled = { type = "boolean" } } } }
          }
        }
      }]
    }
  }

  # The next round plans the flags, so the cluster must serve their kind by then.
  wait {
    condition {
      type   = "Established"
      status = "True"
    }
  }
}

output "api_version" {
  value = "${kubernetes_manifest.definition.manifest.spec.group}/v1"
}
