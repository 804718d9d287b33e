identity_token "vault" {
  audience = ["vault.workload.identity"]
}

store "varset" "shop" {
  name     = "shop"
  category = "terraform"
}

deployment "dev" {
  inputs = {
    environment    = "dev"
    vault_address  = "http://127.0.0.1:8200"
    roles          = { read = "shop-dev-read", write = "shop-dev-write" }
    identity_token = identity_token.vault.jwt

    # A plan cannot compare a value that is never stored. Raise the version to write a new one.
    payment_key         = store.varset.shop.payment_key
    payment_key_version = 1
  }
}
