component "a" {
  source = "./one"
  inputs = { undeclared = tonumber("one") }
}
