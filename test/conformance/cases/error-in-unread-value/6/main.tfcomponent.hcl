required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {
  for_each = toset(["eu"])
}

component "a" {
  source = "./data"
  providers = { terraform = provider.terraform.this["us"] }
}
