terraform {
  required_providers {
    vault = { source = "hashicorp/vault" }
  }
}

variable "path" {
  type = string
}

resource "vault_mount" "this" {
  path        = var.path
  type        = "kv"
  options     = { version = "2" }
  description = "The shop's secrets"
}

output "path" {
  value = vault_mount.this.path
}
