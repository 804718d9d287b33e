terraform {
  required_providers {
    vault = { source = "hashicorp/vault" }
  }
}

variable "mount" {
  type = string
}

variable "payment_key" {
  type      = string
  ephemeral = true
}

variable "payment_key_version" {
  type = number
}

resource "vault_kv_secret_v2" "payments" {
  mount = var.mount
  name  = "payments"

  # Write-only: sent to Vault, and left out of the plan and the state.
  data_json_wo         = jsonencode({ key = var.payment_key })
  data_json_wo_version = var.payment_key_version

  # A plan would read the secret back, which the read role may not.
  disable_read = true
}

output "payment_key_path" {
  value = vault_kv_secret_v2.payments.path
}
