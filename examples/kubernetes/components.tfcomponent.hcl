# A new kind of resource for a shop's feature flags, and the flags themselves. One run creates both, in two rounds.

required_providers {
  kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.0" }
}

variable "cluster" {
  type = object({ host = string, ca_certificate = string })
}

variable "identity_token" {
  type      = string
  ephemeral = true
}

variable "flags" {
  type = map(bool)
}

# No role is chosen here: the token says whether it is a plan's or an apply's, and the cluster maps that to a group.
provider "kubernetes" "this" {
  config {
    host                   = var.cluster.host
    cluster_ca_certificate = var.cluster.ca_certificate
    token                  = var.identity_token
  }
}

component "definition" {
  source    = "./definition"
  providers = { kubernetes = provider.kubernetes.this }
}

component "flags" {
  source = "./flags"
  inputs = {
    api_version = component.definition.api_version
    flags       = var.flags
  }
  providers = { kubernetes = provider.kubernetes.this }
}
