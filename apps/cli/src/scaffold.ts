/** The files of a new stack. It uses the engine's built-in provider, so it applies with no download and no cloud. */
export const SCAFFOLD: Record<string, string> = {
  'components.tfcomponent.hcl': `# What the stack is made of. Each component is one module with its own state.

required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

variable "environment" {
  type = string
}

variable "replicas" {
  type    = number
  default = 1
}

component "network" {
  source    = "./modules/network"
  inputs    = { name = var.environment }
  providers = { terraform = provider.terraform.this }
}

# The reference to component.network is what puts the two in order.
component "app" {
  source = "./modules/app"
  inputs = {
    network_id = component.network.id
    replicas   = var.replicas
  }
  providers = { terraform = provider.terraform.this }
}

output "servers" {
  type  = list(string)
  value = component.app.servers
}
`,
  'deployments.tfdeploy.hcl': `# Each deployment is one copy of the stack, with its own inputs and states.

deployment "dev" {
  inputs = {
    environment = "dev"
  }
}

deployment "prod" {
  inputs = {
    environment = "prod"
    replicas    = 2
  }
}
`,
  'modules/network/main.tf': `variable "name" {
  type = string
}

# terraform_data exists only in the state. Put real resources in its place.
resource "terraform_data" "network" {
  input = var.name
}

output "id" {
  value = terraform_data.network.id
}
`,
  'modules/app/main.tf': `variable "network_id" {
  type = string
}

variable "replicas" {
  type = number
}

resource "terraform_data" "server" {
  count = var.replicas
  input = { network_id = var.network_id }
}

output "servers" {
  value = terraform_data.server[*].id
}
`,
};
