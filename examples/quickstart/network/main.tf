variable "name" {
  type = string
}

resource "terraform_data" "network" {
  input = { name = var.name, cidr = "10.0.0.0/16" }
}

output "id" {
  value = terraform_data.network.id
}
