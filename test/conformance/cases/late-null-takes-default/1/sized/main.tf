variable "size" {
  type    = string
  default = "small"
}

output "size" { value = coalesce(var.size, "was null") }
resource "terraform_data" "x" { input = var.size }
