required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {
  for_each = toset([1, 2])
}
