# A key-value store for one environment of a shop, and a secret in it that no plan or state ever holds.

required_providers {
  vault = { source = "hashicorp/vault", version = "~> 5.0" }
}

variable "environment" {
  type = string
}

variable "vault_address" {
  type = string
}

variable "roles" {
  type = object({ read = string, write = string })
}

variable "identity_token" {
  type      = string
  ephemeral = true
}

variable "payment_key" {
  type      = string
  ephemeral = true
}

variable "payment_key_version" {
  type = number
}

provider "vault" "this" {
  config {
    address = var.vault_address
    # The login's own token is short-lived already, and the read role may not create others.
    skip_child_token = true

    auth_login_jwt {
      mount = "stackd"
      role  = terraform.applying ? var.roles.write : var.roles.read
      jwt   = var.identity_token
    }
  }
}

component "mount" {
  source    = "./mount"
  inputs    = { path = "shop-${var.environment}" }
  providers = { vault = provider.vault.this }
}

component "secrets" {
  source = "./secrets"
  inputs = {
    mount               = component.mount.path
    payment_key         = var.payment_key
    payment_key_version = var.payment_key_version
  }
  providers = { vault = provider.vault.this }
}

output "payment_key_path" {
  type  = string
  value = component.secrets.payment_key_path
}
