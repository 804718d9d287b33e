variable "value" { type = any }
