required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

locals {
  settings = { for name in ["a"] : name => provider.terraform.this }
}

component "a" {
  source = "./any"
  inputs = { value = local.settings }
}
