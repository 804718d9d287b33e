stack "inner" {
  source = "./inner"
  inputs = { size = tonumber("one") }
}
