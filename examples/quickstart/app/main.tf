variable "database_address" {
  type = string
}

variable "identity_token" {
  type      = string
  ephemeral = true
}

variable "role" {
  type      = string
  ephemeral = true
}

locals {
  # Stands in for a cloud's trust policy. A real one also checks the token's signature, issuer and audience.
  trusted_operation = { reader = "plan", writer = "apply" }

  # A token's claims are its middle part, in base64 with another alphabet and no padding.
  payload = replace(replace(split(".", var.identity_token)[1], "-", "+"), "_", "/")
  claims  = jsondecode(base64decode("${local.payload}${substr("===", 0, (4 - length(local.payload) % 4) % 4)}"))
}

resource "terraform_data" "app" {
  input = { database_address = var.database_address }

  lifecycle {
    # Checked at plan, as the reader with the plan's token, and again at apply, as the writer with another.
    precondition {
      condition     = local.claims.terraform_operation == local.trusted_operation[var.role]
      error_message = "This role does not trust this token."
    }
  }
}

output "url" {
  value = "https://app-${substr(terraform_data.app.id, 0, 8)}.example.com"
}
