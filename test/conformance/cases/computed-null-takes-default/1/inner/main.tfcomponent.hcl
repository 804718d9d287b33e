variable "zone" {
  type    = string
  default = "a"
}

variable "required" { type = string }

output "text" {
  type  = string
  value = "${var.zone} ${var.required == null}"
}
