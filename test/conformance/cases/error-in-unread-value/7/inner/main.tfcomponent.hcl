variable "name" {
  type = string
  validation {
    condition     = var.name == "early"
    error_message = "The name must be early."
  }
}
