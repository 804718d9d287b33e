variable "value" { type = any }

resource "terraform_data" "this" {}

output "id" { value = terraform_data.this.id }
output "value" { value = var.value }
output "planned" { value = plantimestamp() }
