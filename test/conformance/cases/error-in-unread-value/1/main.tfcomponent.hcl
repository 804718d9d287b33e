locals {
  unread = tonumber("one")
}
