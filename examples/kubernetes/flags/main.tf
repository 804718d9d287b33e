terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "api_version" {
  type = string
}

variable "flags" {
  type = map(bool)
}

resource "kubernetes_manifest" "flag" {
  for_each = var.flags

  manifest = {
    apiVersion = var.api_version
    kind       = "FeatureFlag"
    metadata   = { name = each.key }
    spec       = { enabled = each.value }
  }
}
