required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

component "a" {
  source = "./data"
  providers = { terraform = provider.terraform.this }
}

stack "inner" {
  source = "./inner"
  inputs = { name = component.a.name }
}
