required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

component "a" {
  source    = "./late"
  providers = { terraform = provider.terraform.this }
}

component "b" {
  source = "./sized"
  providers = { terraform = provider.terraform.this }
  inputs = { size = component.a.id == "" ? "x" : null }
}

output "sizes" {
  type  = list(string)
  value = [component.b.size]
}
