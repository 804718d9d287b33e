variable "token" {
  type      = string
  ephemeral = true
}

stack "inner" {
  source = "./inner"
  inputs = { for key, value in { name = "app", token = var.token } : key => value }
}

output "name" {
  type  = string
  value = stack.inner.name
}
