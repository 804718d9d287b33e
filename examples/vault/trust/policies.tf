# What the two roles may do. `stackd trust vault` prints the roles themselves, which name these policies.

resource "vault_policy" "read" {
  name   = "shop-dev-read"
  policy = <<-EOT
    path "sys/mounts/shop-dev"   { capabilities = ["read"] }
    path "sys/mounts/shop-dev/*" { capabilities = ["read"] }
  EOT
}

resource "vault_policy" "write" {
  name   = "shop-dev-write"
  policy = <<-EOT
    path "sys/mounts/shop-dev"   { capabilities = ["create", "read", "update", "delete"] }
    path "sys/mounts/shop-dev/*" { capabilities = ["read", "update"] }
    path "shop-dev/*"            { capabilities = ["create", "read", "update", "delete"] }
  EOT
}
