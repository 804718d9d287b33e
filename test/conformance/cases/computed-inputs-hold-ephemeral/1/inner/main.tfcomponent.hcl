variable "token" {
  type      = string
  ephemeral = true
}

variable "name" {
  type = string
}

output "name" {
  type  = string
  value = var.name
}
