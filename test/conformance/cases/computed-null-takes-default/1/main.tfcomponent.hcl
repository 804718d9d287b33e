variable "given" {
  type    = string
  default = "root"
}

variable "secret" {
  type      = string
  default   = "hidden"
  sensitive = true
}

variable "unset" {
  type    = string
  default = null
}

component "a" {
  source = "./sized"
  inputs = { size = var.unset, login = { user = "admin", password = var.secret } }
}

component "b" {
  source = "./sized"
  inputs = { for name in ["size", "login"] : name => null }
}

stack "inner" {
  source = "./inner"
  inputs = { zone = var.unset, required = var.unset }
}

output "values" {
  type  = list(string)
  value = [var.given, nonsensitive(var.secret), component.a.text, component.b.text, stack.inner.text]
}
