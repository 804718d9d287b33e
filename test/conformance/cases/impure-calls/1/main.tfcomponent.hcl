required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

locals {
  values = {
    ids     = flatten([for k, row in [[1, 1], [1, 1]] : [for k, cell in row : uuid()]])
    text    = "%{for name in ["a", "a"]}${uuid()} %{endfor}"
    applied = timestamp()
    planned = plantimestamp()
  }
}

component "a" {
  source    = "./echo"
  inputs    = { value = local.values }
  providers = { terraform = provider.terraform.this }
}

component "b" {
  for_each  = toset(component.a.id == "" ? [] : ["x", "y"])
  source    = "./echo"
  inputs    = { value = merge(local.values, { own = uuid() }) }
  providers = { terraform = provider.terraform.this }
}

output "same" {
  type  = bool
  value = alltrue([for name, value in local.values : value == component.a.value[name] && value == component.b["x"].value[name]])
}

output "same_in_module" {
  type  = bool
  value = component.b["x"].planned == plantimestamp()
}

output "distinct" {
  type  = number
  value = length(toset(concat(local.values.ids, split(" ", trimspace(local.values.text)), [for b in component.b : b.value.own])))
}
