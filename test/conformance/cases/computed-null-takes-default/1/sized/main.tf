variable "size" {
  type    = string
  default = "small"
}

variable "login" {
  type    = object({ user = optional(string, "guest"), password = optional(string) })
  default = {}
}

output "text" { value = "${var.size} ${var.login.user}" }
