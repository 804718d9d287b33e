component "a" {
  source = "./one"
  for_each = compact([""])
}
