component "a" {
  source = "./one"
  for_each = toset(["eu"])
}

removed {
  from   = component.a["eu"]
  source = "./one"
}
