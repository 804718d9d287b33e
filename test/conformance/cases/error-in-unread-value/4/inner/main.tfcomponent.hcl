output "size" {
  type  = number
  value = lower("LARGE")
}
