resource "terraform_data" "this" { input = "late" }

output "name" { value = terraform_data.this.output }
