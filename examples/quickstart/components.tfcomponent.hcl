# Three components, each with its own state. They create nothing outside stackd, so an engine is all they need.

required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

variable "environment" {
  type = string
}

# Ephemeral: held in memory for one job, and never written to a plan or a state.
variable "identity_token" {
  type      = string
  ephemeral = true
}

component "network" {
  source    = "./network"
  inputs    = { name = var.environment }
  providers = { terraform = provider.terraform.this }
}

# The network's id is unknown until it is applied. The whole stack is still planned and reviewed at once.
component "database" {
  source    = "./database"
  inputs    = { network_id = component.network.id }
  providers = { terraform = provider.terraform.this }
}

# Only this component reaches the token, so only its jobs are given one.
component "app" {
  source = "./app"
  inputs = {
    database_address = component.database.address
    identity_token   = var.identity_token
    role             = terraform.applying ? "writer" : "reader"
  }
  providers = { terraform = provider.terraform.this }
}

output "app_url" {
  type  = string
  value = component.app.url
}
