variable "network_id" {
  type = string
}

resource "terraform_data" "database" {
  input = { network_id = var.network_id, size = "small" }
}

output "address" {
  value = "db-${substr(terraform_data.database.id, 0, 8)}.internal"
}
