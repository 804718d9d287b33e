component "a" {
  source = "./site"
}

output "texts" {
  type  = list(string)
  value = component.a.texts
}
